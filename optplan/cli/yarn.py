"""`optplan yarn`."""

import typer

from optplan.cli import yarn_apply, yarn_pull

app = typer.Typer(
    no_args_is_help=True, rich_markup_mode=None, help="Read a ResourceManager's plan, and make it equal a result."
)
app.command()(yarn_pull.pull)
app.command("import")(yarn_pull.import_saved)
app.command()(yarn_apply.apply)
app.command()(yarn_apply.resume)
app.command()(yarn_apply.rollback)
