"""Every command by the user's field, with what its help opens with.

A command is a function of its name in the module of its name under `commands/`, which is imported
only to run it.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    """The question that a command answers, two examples, and the flags that most users need."""

    question: str
    examples: tuple[str, str]
    usual: str


_THINGS = "examples/living_things.csv"
_LABELLED = "examples/living_things_labelled.csv --categories kingdom,kind"
_WEIGHTED = f"{_THINGS} --join examples/living_things_frequencies.csv --weight per_million"
_EXPERIMENT = (
    "examples/simulated_experiment.csv --meaning shape,colour,motion --signal word "
    "--chain chain --generation generation"
)
_VERBS = "examples/verbs.csv --stem stem --form past --weight frequency"
_COLUMNS = "meaning signal chain generation"

FIELDS = {
    "Feature norms: what is learned, and when": {
        "modes": Entry(
            "What is in a table, and when is each part learned?",
            (_THINGS, _WEIGHTED),
            "item feature join weight bootstrap out",
        ),
        "learn": Entry(
            "How does one learner develop? Stages, typical items and illusions.",
            (_LABELLED, f"{_THINGS} --hidden 32 --check"),
            "categories join weight depth epochs start-from out",
        ),
        "develop": Entry(
            "In what order do items split, and what does damage take first?",
            (f"{_LABELLED} --about bat", f"{_THINGS} --damage units"),
            "categories about damage out",
        ),
        "typicality": Entry(
            "Which items are typical of a category, and what is its prototype?",
            (f"{_LABELLED} bird", f"{_LABELLED} bird --bootstrap 200"),
            "categories bootstrap out",
        ),
        "induce": Entry(
            "This item has a new property: who else has it, at each age?",
            (f"{_THINGS} canary", f"{_THINGS} salmon --show 5"),
            "ages new-item out",
        ),
        "score": Entry(
            "Does the model predict people's judgements better than the bare table does?",
            (
                f"{_THINGS} --against examples/typicality.csv --kind typicality",
                f"{_WEIGHTED} --against examples/typicality.csv --kind typicality",
            ),
            "against kind rating join weight out",
        ),
    },
    "Iterated learning: what survives": {
        "iterate": Entry(
            "What survives the generations?",
            (f"{_THINGS} --keep 3", _WEIGHTED),
            "generations epochs keep join weight meaning signal taught check out",
        ),
        "plan": Entry(
            "How long should each learner train, and for how many generations?",
            (_THINGS, f"{_WEIGHTED} --keep 2"),
            "keep hidden generations join weight",
        ),
        "inflect": Entry(
            "Which inflected forms become regular, and when?",
            (_VERBS, f"{_VERBS} --wug blick,spling"),
            "stem form weight meaning tokens generations chains wug out",
        ),
    },
    "Language experiments": {
        "language": Entry(
            "How structured is each lexicon?",
            (_EXPERIMENT, f"{_EXPERIMENT} --measures topsim,posdis"),
            f"{_COLUMNS} by measures out",
        ),
        "compare": Entry(
            "How do the conditions differ, and how many chains are needed?",
            (_EXPERIMENT, f"{_EXPERIMENT} --power structure=0.1"),
            f"{_COLUMNS} condition power out",
        ),
        "fit": Entry(
            "Which speaker fits people's answers?",
            (f"{_EXPERIMENT} --seen seen", f"{_EXPERIMENT} --seen seen --out speaker.json"),
            f"{_COLUMNS} seen model out",
        ),
        "replay": Entry(
            "Does the model learn as these people did?",
            (f"{_EXPERIMENT} --seen seen", f"{_EXPERIMENT} --seen seen --speaker speaker.json"),
            f"{_COLUMNS} seen speaker out",
        ),
        "bottlenecks": Entry(
            "Which training times and lesson sizes make a language compositional?",
            ("--times 15,30,80 --taught 4,14,27 --chains 2", f"{_EXPERIMENT} --filter"),
            "times taught chains filter out",
        ),
    },
    "Theory, and many runs": {
        "reproduce": Entry(
            "Do the papers' claims hold?",
            ("--list", "iterated-fig2 --out figures --format pdf"),
            "list out format",
        ),
        "sweep": Entry(
            "What happens across settings and seeds?",
            ("examples/sweep.toml", "examples/sweep.toml --workers 2 --out results"),
            "workers out",
        ),
        "mnist": Entry(
            "Do convolutional networks that read three digits become systematic?",
            ("--generations 2", "--architecture split --out digits"),
            "setting architecture generations out",
        ),
        "report": Entry(
            "Show me the interactive page of a saved run.",
            ("out/demo", "out/demo/run.nc --tolerance 0.1 --out page.html"),
            "out tolerance",
        ),
    },
}
COMMANDS = {name: entry for commands in FIELDS.values() for name, entry in commands.items()}
