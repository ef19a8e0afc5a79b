"""Compare and Evaluate under radio."""

import recsys
from recsys.engine import launch
from tests.logs import rows_of_log
from tests.visit import Visit


def test_compare_steps_through_a_sitting_and_the_link_keeps_the_step(log, write):
    plays = write("log.csv", rows_of_log(log).to_csv(index=False))
    launch.configure(launch.Launch(recsys.Study(plays=plays, methods=["follows"])))
    steps = log.split(target="radio").questions.table()
    user = steps["user"].mode()[0]
    titles = [log.titles[log.song_index(song)] for song in steps["song"][steps["user"] == user]]
    visit = Visit(target="radio", user=user)

    def came_next(visit):
        return visit.text.partition("What really came next")[2].partition("What each method")[0]

    assert "The sitting so far" in visit.text and titles[0] in came_next(visit)
    assert "the song that really came next" in visit.lead
    visit.click("Next song")
    assert titles[1] in came_next(visit) and titles[1] in came_next(visit.reloaded())
    beyond = Visit(target="radio", user=user, step="9999")
    assert titles[-1] in came_next(beyond) and "no step 9,999" in "".join(beyond.drawn)
    assert "steps to another artist" in visit.go_to("evaluate").text
    for page in ("scores", "tune", "explore", "report"):
        assert not visit.go_to(page).errors
