"""`deeplinear learn`."""

from deeplinear.cli import results
from deeplinear.cli.console import print_frame, print_json
from deeplinear.cli.learner_options import LearnerOptions, TrainingOptions
from deeplinear.cli.outputs import OutputOptions
from deeplinear.cli.source import Data, SourceOptions


def learn(
    source: Data,
    learner: LearnerOptions,
    training: TrainingOptions,
    reader: SourceOptions,
    output: OutputOptions,
    check: results.Check = False,
) -> None:
    """How does one learner develop?"""
    from deeplinear.measures.stages import stages
    from deeplinear.transmission import generations

    data = reader.read(source)
    run = generations.learn(data, learner.learner(), **training.keywords())
    agreement, table = results.checked(run, check), stages(run)
    if not output.as_json:
        results.print_header(run)
        headers = {
            "mode": "Mode",
            "asymptote": "Asymptote",
            "final": "Final",
            "half_time": "Half learned: u",
            "half_epoch": "epoch",
        }
        print_frame("Stages", table, headers, results.MOST_ROWS)
        if agreement is not None:
            results.print_agreement(agreement)
    files = output.write(
        f"learn-{data.name}", results.products(run, agreement, output, "outputs.csv")
    )
    if output.as_json:
        print_json({**results.summary(run, agreement), "stages": table, "files": files})
