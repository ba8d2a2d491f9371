"""The words of machine learning, for people who know clusters. Pages and their controls all explain them from here."""

from perfkit.tables.columns.plain import in_words

# What stands in brackets after a target's name in a sentence.
TARGETS = {"eta": "the share of peak clock used", "cpi": "cpi"}

TERMS = {
    "target": "The quantity that the model learns to predict.",
    "clock efficiency": "The share of the peak clock's cycles that a run used. With its cycles, it gives the runtime.",
    "feature": "One input of the model: a setting of the run, or a ratio of its counters.",
    "net": "A small neural network: a flexible formula that starts at random, and is adjusted to fit the runs.",
    "weights": "The numbers in a net that training adjusts. More of them take more runs to pin down.",
    "hidden units": "The size of the net. Each unit adds a weight for every feature.",
    "fold": "One round of the test: an application is hidden (held out), and predicted from all the others.",
    "constant guess": "The same typical value for every run. A model that cannot beat it has learnt nothing of use.",
    "standard deviation": "How much the target's logarithm varies. Guessing the average misses by about one.",
    "standardise": "Shift and scale the target for training, so that a new net starts in the right range.",
    "skew": "How lopsided a feature is. 0 is symmetric; a large value means that a few runs lie far from the rest.",
    "log1p": "Takes log(1 + x) of each feature, so that a few huge values do not dominate.",
    "rescale": "Divides each feature by a tenth of its median first, because log1p hardly changes small ratios.",
    "median fill": "A missing value is replaced by the middle value of the training runs, never by zero.",
    "indicators": "Extra yes-or-no features that tell the model which values were missing and filled in.",
    "solver": "The method that trains the net. adam and sgd take many small steps; lbfgs takes fewer, better aimed.",
    "L2": "A penalty on large weights. Higher values keep the net's predictions smooth.",
    "random seed": "Picks a net's random start. Averaging nets from several seeds steadies the result.",
    "early stopping": "Sets some training applications aside, and stops training when they stop improving.",
    "clip": "Keeps a new application's features within the range that the model has seen.",
}


def with_meaning(target: str) -> str:
    """A target's name for a sentence: "cycles per instruction (cpi)". A user's own column needs no explaining."""
    return f"{in_words(target)} ({TARGETS[target]})" if target in TARGETS else in_words(target)


def target_choice(target: str) -> str:
    """A target in a list to choose from, with the name that options use: "clock efficiency (eta)"."""
    return f"{in_words(target)} ({target})" if target in TARGETS else target
