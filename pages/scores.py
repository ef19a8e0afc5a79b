"""Do held-out songs score above random ones? Have the fits converged?"""

from recsys.ui import scores, shell

page = shell.page(__file__)
checks = scores.checks(page)
scores.distributions(page, checks)
scores.statistics(checks)
scores.rows(page, checks)
scores.convergence(page)
