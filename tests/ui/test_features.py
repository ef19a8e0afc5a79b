"""The Data page takes files of features, and offers artists as the items."""

from tests.visit import Visit

PLAYS = "user,song,plays\n" + "".join(f"u{u},s{s},1\n" for u in range(6) for s in range(u, u + 5))
TEMPO = "song,tempo\n" + "".join(f"s{song},{90 + song}\n" for song in range(4))


def test_features_are_chosen_in_the_folder_and_follow_the_link(write):
    write("data/plays.csv", PLAYS)
    write("data/tempo.csv", TEMPO)
    visit = Visit("data", v="3", data="folder", plays="plays.csv")
    assert "Recommend" not in [radio.label for radio in visit.app.radio]
    visit.set("multiselect", "Song features (optional)", ["tempo.csv"])
    for own in (visit, visit.reloaded()):
        assert "Features cover 4 of 10 played songs" in own.text
        assert "40% of songs have features" in own.text


def test_a_link_cannot_name_features_that_are_not_on_offer(write):
    plays, outside = write("data/plays.csv", PLAYS), write("tempo.csv", TEMPO)
    visit = Visit("data", v="3", data="files", plays=str(plays), features=str(outside))
    assert visit.tab.study.features == ()
    assert "neither open here nor in the data folder" in "".join(visit.drawn)


def test_uploaded_features_reach_neither_the_disk_nor_the_address(tmp_path):
    visit = Visit("data").view("upload").upload("Song features", "secret.csv", TEMPO)
    visit.upload("Plays", "plays.csv", PLAYS)
    assert "Features cover 4 of 10 played songs" in visit.text
    assert "secret" not in str(visit.address)
    assert not any(b"tempo" in own.read_bytes() for own in tmp_path.rglob("*") if own.is_file())


def test_artists_become_the_items_and_songs_again():
    visit = Visit("data").set("radio", "Recommend", "artists")
    assert "3,572 artists" in visit.lead and "3,572 artists" in visit.reloaded().lead
    assert "46,605 songs" in visit.set("radio", "Recommend", "songs").lead
