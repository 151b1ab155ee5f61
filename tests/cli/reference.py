"""The reference part of docs/cli.md. Run `python -m tests.cli.reference` to bring the page up to date."""

from pathlib import Path

import typer

from rulesql.cli import application

PAGE = Path(__file__).parents[2] / "docs" / "cli.md"
MARK = "<!-- The rest is generated: python -m tests.cli.reference -->\n"


def commands():
    return typer.main.get_command(application()).commands


def updated_page():
    written, _ = PAGE.read_text(encoding="utf-8").split(MARK)
    return written + MARK + "".join(_section(name, command) for name, command in commands().items())


def _section(name, command):
    context = typer.Context(command, info_name=f"rulesql {name}")
    lines = ["", f"### rulesql {name}", "", command.help, ""]
    if command.params:
        lines += ["| Argument or option | Meaning |", "| --- | --- |"]
        for parameter in command.params:
            usage, meaning = (
                " ".join(text.split()).replace("|", "\\|") for text in parameter.get_help_record(context)
            )
            lines.append(f"| `{usage.removesuffix(' <str>')}` | {meaning} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(updated_page(), encoding="utf-8")
