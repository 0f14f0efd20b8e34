"""The `screenroom` command: the dashboard, and a subcommand generated from each analysis's settings."""

import json
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from screenroom import __version__
from screenroom.core.analyses import ANALYSES, Analysis
from screenroom.core.engine.parallel import on_cluster
from screenroom.core.engine.progress import listening, progress
from screenroom.core.engine.settings import Setting, changed, describe
from screenroom.core.errors import InputError, explain

if TYPE_CHECKING:
    from screenroom.core.workspace.datasets import Dataset

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
SCHEDULER_HELP = "Send folds, blocks of guides and search candidates to this dask scheduler."
BY_COMMAND = {analysis.command: analysis for analysis in ANALYSES.values()}


class Commands(click.Group):
    """Builds a subcommand only when it is called, as that imports its analysis."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(BY_COMMAND)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return AnalysisCommand(BY_COMMAND[cmd_name]) if cmd_name in BY_COMMAND else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, analysis.purpose) for name, analysis in BY_COMMAND.items()])


class AnalysisCommand(click.Command):
    def __init__(self, analysis: Analysis) -> None:
        first, *others = analysis.roles
        self.file_options = {f"--{role}" for role in others}
        groups = (*analysis.pipeline.COMMAND_SETTINGS, analysis.choices)
        out = click.Path(file_okay=False, path_type=Path)
        parameters = [
            click.Argument([first], nargs=-1, type=FILE),
            *(
                click.Option(
                    [f"--{role}"], multiple=True, type=FILE, metavar="FILE...", help=analysis.roles[role]
                )
                for role in others
            ),
            click.Option(["--out"], type=out, required=True, help="The folder for the results."),
            click.Option(["--report"], is_flag=True, help="Also write report.html."),
            click.Option(
                ["--example"], is_flag=True, help="Run on the simulated example, in place of files."
            ),
            click.Option(["--scheduler"], metavar="ADDRESS", help=SCHEDULER_HELP),
            *(_option(each) for group in groups for each in describe(group)),
        ]
        words = f"{analysis.purpose}\n\n{first.upper()}: {analysis.roles[first]}"
        super().__init__(
            analysis.command, params=parameters, callback=partial(_analyse, analysis), help=words
        )

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """A file option takes every name up to the next option, so that `--counts plate*` works."""
        spelled: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word if word in self.file_options else ""
            elif option and spelled[-1] != option:
                spelled.append(option)
            spelled.append(word)
        return super().parse_args(ctx, spelled)


def _option(setting: Setting) -> click.Option:
    name = setting.name.replace("_", "-")
    help = setting.help or f"{setting.label}."
    if setting.default not in (None, "", ()):
        help += f"  [default: {setting.default}]"
    if setting.kind is bool:
        return click.Option([f"--{name}/--no-{name}"], default=None, help=help)
    kind = "|".join(filter(None, setting.choices)) if setting.choices else None
    kind = kind or {int: "N", float: "NUMBER"}.get(setting.kind, "TEXT")
    return click.Option([f"--{name}"], multiple=setting.kind is tuple, metavar=kind, help=help)


def _analyse(
    analysis: Analysis, out: Path, report: bool, example: bool, scheduler: str | None, **given: Any
) -> None:
    from screenroom.core.engine.run import Run
    from screenroom.core.workspace.reviews.reproduce import all_settings, command_line

    files = {role: given.pop(role) for role in analysis.roles}
    state = {
        name: () if value == ("[]",) else value for name, value in given.items() if value not in (None, ())
    }
    settings, choices = all_settings(analysis.name, state), analysis.choices.from_state(state)
    if example and any(files.values()):
        raise InputError("Give files or --example, not both.")
    for position, role in enumerate(analysis.required):
        if not example and not files[role]:
            raise InputError(
                f"{f'--{role}' if position else role.upper()} is missing. {analysis.roles[role]}"
            )
    run = Run(analysis.example() if example else analysis.read(files, choices), state)
    with _progress_bar(), on_cluster(scheduler):
        reading = run.result(run.data).reading
        results: dict[str, Any] = dict(analysis.pipeline.outputs(run))
        summary = analysis.pipeline.summary(run)
        dataset = _describe(analysis, files, changed(choices))
        record = {
            "version": __version__,
            "command": command_line(dataset, state),
            "inputs": list(map(asdict, dataset.sources)),
            "reading": {"choices": dataset.choices, **asdict(reading)},
            "settings": settings,
            "summary": summary,
        }
        results["settings.json"] = json.dumps(record, indent=2, ensure_ascii=False, default=str).encode()
        if report:
            from screenroom.callbacks.meeting.report import build_report
            from screenroom.callbacks.pages import ANALYSIS_PAGES

            progress("Drawing the report")
            results["report.html"] = build_report(ANALYSIS_PAGES[analysis.name], run, dataset).encode()
        _write(results, out, inputs=[path for paths in files.values() for path in paths])
    for line in (
        *reading.notes,
        *(f"Set aside, {why}: {rows:,} rows" for why, rows in reading.set_aside.items()),
    ):
        click.echo(line, err=True)
    for label, value in summary.items():
        click.echo(f"{label}: {value}")
    click.echo(f"Wrote {', '.join(results)} to {out}")


def _describe(analysis: Analysis, files: dict[str, list[Path]], choices: dict[str, Any]) -> "Dataset":
    from screenroom.core.workspace.datasets import Dataset, Source, example

    sources = tuple(Source.of(role, path, f"data/{path}") for role, paths in files.items() for path in paths)
    return Dataset(analysis.name, sources[0].name, sources, choices) if sources else example(analysis.name)


def _write(results: dict[str, Any], out: Path, inputs: list[Path]) -> None:
    """All files appear together, and whole: a run that fails leaves the earlier results as they were."""
    from screenroom.core.results.exports import write_csv

    for name, content in list(results.items()):
        if (out / name).exists() and any(map((out / name).samefile, inputs)):
            if not isinstance(content, bytes):
                raise InputError(f"{out / name} is an input, and would be overwritten. Choose another --out.")
            del results[name]
    out.mkdir(parents=True, exist_ok=True)
    partials = {name: out / f".partial.{name}" for name in results}
    try:
        for name, content in results.items():
            progress(f"Writing {name}")
            if isinstance(content, bytes):
                partials[name].write_bytes(content)
            else:
                write_csv(content, partials[name])
        for name, path in partials.items():
            path.replace(out / name)
    finally:
        for path in partials.values():
            path.unlink(missing_ok=True)


@contextmanager
def _progress_bar() -> Iterator[None]:
    """On a terminal, one line that rewrites itself; in a log, a line for each step after the first second."""
    from tqdm import tqdm

    logged: set[str] = set()
    with tqdm(total=1, leave=False, disable=None, bar_format="{desc:<44.44} {bar:24} {elapsed}") as bar:
        started = time.monotonic()

        def show(step: str, fraction: float | None) -> None:
            if not bar.disable:
                bar.n = min(fraction or 0, 1)
                bar.set_description_str(step)
            elif step not in logged and time.monotonic() - started > 1:
                logged.add(step)
                click.echo(f"{step}…", err=True)

        with listening(show):
            yield


@click.group(
    cls=Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8050, or any free port]")
@click.option(
    "--host", default="127.0.0.1", help="Any host but loopback needs the access token that is printed."
)
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
@click.option(
    "--data",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder whose files the home page may open.",
)
@click.option(
    "--workspace",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where reviews, uploads and the cache live.",
)
@click.option(
    "--cache-gb", type=click.FloatRange(0), default=20.0, show_default=True, help="The cache's size cap."
)
@click.option(
    "--allow-host", multiple=True, metavar="NAME", help="With --host, another name for this machine."
)
@click.option("--scheduler", default="", metavar="ADDRESS", help=SCHEDULER_HELP)
@click.version_option(__version__)
@click.pass_context
def screenroom(ctx: click.Context, **options: Any) -> None:
    """Open the dashboard or, with a command, run one analysis on files."""
    if ctx.invoked_subcommand:
        if options["scheduler"]:
            ctx.default_map = {ctx.invoked_subcommand: {"scheduler": options["scheduler"]}}
        return
    from screenroom.core.workspace.workspace import Workspace

    workspace = Workspace(
        options["workspace"], options["data"], cache_gb=options["cache_gb"], scheduler=options["scheduler"]
    )
    workspace.jobs.warm_up()  # the worker loads its libraries while the server loads its own
    from screenroom.app import serve

    serve(
        workspace,
        options["host"],
        options["port"],
        browser=not options["no_browser"],
        names=options["allow_host"],
    )


def main() -> None:
    try:
        sys.exit(screenroom.main(prog_name="screenroom", standalone_mode=False))
    except click.ClickException as error:
        message, status = error.format_message(), error.exit_code
    except click.Abort:
        message, status = "Stopped.", 130
    except (InputError, OSError, MemoryError) as error:
        message, status = explain(error), 1
    click.echo(f"screenroom: {message}", err=True)
    sys.exit(status)
