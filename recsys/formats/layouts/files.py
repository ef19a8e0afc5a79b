"""Says which files of a known download or export hold its plays, and which its names.

Each is a pattern for a path. Of a folder, the files that match the earliest pattern are read.
"""

JSON_EXPORTS = (
    r"/(Streaming_History_Audio[^/]*|endsong[^/]*|StreamingHistory(_music_)?\d+)\.json$",
    r"/listens/.*\.jsonl$",
    r"/watch-history\.json$",
    r"/mpd\.slice\.[\d-]+\.json$",
)
PLAYS = (
    r"/kaggle_visible_evaluation_triplets(\.txt)?$",
    r"/train_triplets(\.txt)?$",
    r"/user_artists\.dat$",
    r"/(usersha1-artmbid-artname-plays|userid-timestamp-artid-artname-traid-traname)\.tsv$",
    r"\.inter$",
    r"/Apple Music[ -]+Play Activity\.csv$",
    *JSON_EXPORTS,
)
NAMES = (r"/unique_tracks(\.txt)?$", r"/artists\.dat$", r"/song_data(\.csv)?$", r"\.item$")
