"""The recommenders. A new one is one file here and one line in the table below.

This file imports nothing, so that `songlab --help` can list the names quickly.
"""

BUILT_IN_CLASSES = {
    "popularity": "popularity:Popularity",
    "item-item": "item_item:ItemItem",
    "user-user": "user_user:UserUser",
    "hpf": "hpf:HPF",
    "same-artist": "same_artist:SameArtist",
    "content": "content:Content",
    "als": "als:ALS",
    "bpr": "bpr:BPR",
    "ease": "ease:EASE",
    "rp3beta": "rp3beta:RP3beta",
    "trending": "trending:Trending",
    "favourites": "favourites:Favourites",
    "follows": "follows:Follows",
    "blend": "blend:Blend",
}
"""Maps each built-in method's name to its module and class, in the order that they are offered."""
