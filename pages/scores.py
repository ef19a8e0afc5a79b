"""Do held-out songs score above random ones? Has HPF converged?"""

from recsys.ui import scores, shell

lab = shell.lab(__file__)
checks = scores.checks(lab)
scores.distributions(lab, checks)
scores.statistics(checks)
scores.rows(lab, checks)
scores.convergence(lab)
