"""The words of the demo's invented bands and titles, chosen so that a genre shows at a glance."""

from itertools import product
from typing import NamedTuple


class Genre(NamedTuple):
    """After the name, each field is a list of words, separated by commas."""

    name: str
    band_starts: str
    band_middles: str
    band_ends: str
    title_starts: str
    title_ends: str

    def bands(self) -> list[str]:
        return _combine(self.band_starts, self.band_middles, self.band_ends)

    def titles(self) -> list[str]:
        return _combine(self.title_starts, self.title_ends)


def _combine(*lists: str) -> list[str]:
    return [" ".join(words) for words in product(*(words.split(",") for words in lists))]


GENRES = (
    Genre(
        "Metal",
        "Rusted,Ashen,Grim,Molten,Cursed,Frozen,Howling,Unholy,Shattered,Venom",
        "Crypt,Anvil,Wraith,Serpent,Gallows,Skull,Tomb,Plague,Wyvern",
        "Legion,Horde,Cult,Doom,Tyrants",
        "Throne of,March of,Forged in,Buried in,Wrath of,Reign of,Altar of,Chains of,Sworn to",
        "Bone,Brimstone,Iron,the Abyss,Ruin,Cinders,the Damned,Thunder,Frost,Decay",
    ),
    Genre(
        "Jazz",
        "Blue,Velvet,Uptown,Smoky,Late,Mellow,Indigo,Amber,Cool,Satin",
        "Lantern,Cellar,Avenue,Trombone,Brushes,Parlour,Saxophone,Terrace,Martini",
        "Quartet,Jazz Trio,Quintet,Big Band,Sextet",
        "Bebop for,Blues for,Swingin' at,Ballad for,Bossa at,"
        "Take Two at,Stomp at,Riffin' on,Vamp for",
        "Pier Nine,Closing Time,the Mezzanine,Table Six,Half Past Two,the Night Tram,Fifth Floor,"
        "the Cloakroom,Last Orders,a Wet Tuesday",
    ),
    Genre(
        "Country",
        "Dusty,Lonesome,Whiskey,Prairie,Tin,Cactus,Rodeo,Muddy,Copper,Sagebrush",
        "Creek,Saddle,County,Boot,Barn,Gulch,Spur,Wagon,Porch",
        "Ramblers,Cowboys,Pickers,Wranglers,Ranch Hands",
        "My Old,Mama's,Back to the,Cryin' in the,Daddy's,"
        "One More,Goodbye,That Rusty,Two-Step by the",
        "Pickup Truck,Honky-Tonk,Hayloft,Gravel Road,Banjo,"
        "Cornfield,Tailgate,Saloon,Tractor,Fiddle",
    ),
    Genre(
        "Techno",
        "Neon,Modular,Acid,Binary,Chrome,Vector,Analog,Laser,Quantum,Strobe",
        "Pulse,Circuit,Voltage,Grid,Sequencer,Pixel,Kick,Signal,Rave",
        "System,Unit,Machine,Protocol,303",
        "Overclock,Waveform,Warehouse,Sidechain,Oscillate,Feedback,Subroutine,Afterhours,Bitcrush",
        "(Club Mix),(Dub Edit),128 BPM,(Extended),v2.0,(Rework),Loop 7,(4 AM Mix),Phase II,Reboot",
    ),
    Genre(
        "Classical",
        "Royal,Northern,Alpine,Baroque,Imperial,Old,Grand,Lakeside,Ducal,Winter",
        "Abbey,Court,Chapel,Academy,Palace,Festival,Garden,Harbour,Castle",
        "Philharmonic,Orchestra,Sinfonia,Strings,Consort",
        "Sonata in,Nocturne in,Symphony in,Prelude in,Concerto in,"
        "Fugue in,Adagio in,Étude in,Rondo in",
        "C major,D minor,E-flat,F minor,G major,A minor,B-flat,C-sharp minor,E minor,A major",
    ),
    Genre(
        "Hip-hop",
        "Eastside,Concrete,Platinum,Rooftop,Southside,Boom Bap,Subway,Gold Chain,Corner,Crosstown",
        "Rhyme,Mic,Cypher,Hustle,Turntable,Mixtape,Flow,Block,Beatbox",
        "Crew,MCs,Posse,Squad,Syndicate",
        "Spittin',Stackin',Still Got,Straight,Droppin',Countin',Reppin',Big,No Sleep Just",
        "Bars,Paper,the Block,Rhymes,Sneakers,Freestyles,Beats,Verses,the Hood,Hustle",
    ),
    Genre(
        "Reggae",
        "Sunny,Irie,Island,Mango,Coconut,Easy,Golden,Palm,Mighty,Tropic",
        "Roots,Riddim,Lion,Yard,Skank,Bay,Breeze,Bassline,Hill",
        "Dub Band,Reggae Stars,Sound System,Rockers,Ska Club",
        "Rocksteady,Skankin',One Drop,Dubwise,Easy,Roots,Jammin',Sweet Reggae,Irie",
        "Morning,Sunshine,Vibration,Seaside,Harvest,Rain,Version,Island,Unity,Dancehall",
    ),
    Genre(
        "Pop",
        "Candy,Glitter,Bubblegum,Cherry,Pink,Sparkle,Sugar,Disco,Peach,Starlight",
        "Heart,Kiss,Crush,Lipgloss,Daydream,Confetti,Selfie,Prom,Sequin",
        "Girls,Boys,Pop Club,Twins,Idols",
        "Call Me,Kiss Me,Dance with Me,Text Me,Love Me,Hold Me,Party,Crushin' on You,Be Mine",
        "Tonight,Baby,All Summer,4ever,Again,Right Now,(Oh Oh),on Friday,Like That,Till Sunrise",
    ),
)
