"""covey predict"""

from typing import TYPE_CHECKING, Annotated

import typer

from covey.cli import flags
from covey.cli.terminal import progress_bar, show, tell_notices

if TYPE_CHECKING:
    from covey.tables import ReadOptions


@flags.with_flags(read=flags.reading_flags)
def predict(
    model_file: Annotated[str, typer.Argument(metavar="MODEL", help="A model.json from --out.")],
    files: flags.Files,
    *,
    out: flags.Out = None,
    force: flags.Force = False,
    as_json: flags.Json = False,
    threads: flags.Threads = None,
    read: "ReadOptions",
    scheduler: flags.Scheduler = None,
) -> None:
    """Give new rows their clusters from a saved model.

    \b
    covey predict out/model.json new.csv --out placed
    """
    from covey.analysis import Input, to_json
    from covey.analysis.predict import PredictOptions, predict_file
    from covey.cli.summary import prediction_lines, written_lines
    from covey.tables import Outputs, load_model

    if out is not None:
        Outputs().check(out / "cluster.csv")
    model = load_model(model_file)
    options = PredictOptions(model_file, out, force, threads, gather=as_json)
    with progress_bar() as progress:
        found = predict_file(model, Input(files, read, scheduler), options, progress)
    if as_json:
        print(to_json(found.fields(model)))
    else:
        show([*prediction_lines(model, found), *written_lines(out, found.files)])
    tell_notices(found.notices)
