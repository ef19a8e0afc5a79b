"""Gives listeners aliases, which only somebody who has the data can turn back into their IDs."""

import hashlib
from collections.abc import Callable, Sequence
from itertools import chain

from recsys.data.interactions import Id
from recsys.dataset import Split
from recsys.errors import SonglabError
from recsys.evaluation.listener import is_known, require_known

PREFIX = "anon-"
ALIAS_BYTES = 6
KEY_PAIRS = 1_000_000


def aliases_of(split: Split, users: Sequence[Id]) -> list[str]:
    return list(map(_aliasing(split), users))


def listeners_named(split: Split, names: Sequence[Id]) -> list[Id]:
    """Returns the IDs for some IDs or aliases, and refuses any that stands for nobody here."""
    aliases = {str(n) for n in names if str(n).startswith(PREFIX) and not is_known(split, n)}
    ids: dict[Id, Id] = {}
    if aliases:
        alias_of, users = _aliasing(split), chain(split.train.users, split.test.users)
        ids = {alias: str(user) for user in users if (alias := alias_of(user)) in aliases}
    for name in names:
        if name in aliases and name not in ids:
            raise SonglabError(
                f"No listener has the alias '{str(name)[:80]}' here. An alias holds only for the "
                "data and the filters of the report that gave it."
            )
        require_known(split, ids.get(name, name))
    return [ids.get(name, name) for name in names]


def _aliasing(split: Split) -> Callable[[Id], str]:
    """Returns a keyed hash. Without a key, anyone could try out a list of e-mail addresses.

    The key comes from who played what. The data's fingerprint would not do, as exports publish it.
    """
    plays, key = split.whole.plays, hashlib.blake2b()
    for numbers in (plays.indptr, plays.indices, plays.data):
        key.update(numbers[:KEY_PAIRS].astype("<i8").tobytes())
    secret = key.digest()

    def alias_of(user: Id) -> str:
        digest = hashlib.blake2b(str(user).encode(), digest_size=ALIAS_BYTES, key=secret)
        return PREFIX + digest.hexdigest()

    return alias_of
