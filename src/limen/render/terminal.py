"""An outline as text for a terminal."""

from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.table import Column
from rich.table import Table as Grid
from rich.text import Text as Styled

from limen.core.text import plural
from limen.render import outline as o
from limen.render.marks import format_spans, plain

_NARROWEST, _LABEL = 40, 14
"""Columns: the least in which a table reads, and room for the longest label."""
_GLUE = "\u0378"
"""A space at which no line breaks. It is unassigned, and Rich measures it without tables."""
_COLOURS = {"good": "bold cyan", "quiet": "bold", "bad": "bold red"}


def text_of(outline: o.Outline, width: int, colour: bool) -> str:
    screen = _Screen(max(width, _NARROWEST), colour)
    closing = [o.Statement("Next", outline.next_step)] if outline.next_step else []
    parts = (outline.opening, *([one] for one in outline.sections), [o.Statements(closing)])
    paragraphs = [screen.text([screen.styled(outline.title, "bold")])]
    paragraphs += (screen.text(screen.drawn(blocks)) for blocks in parts)
    # One piece, however long, so that it can be clicked or copied.
    page = f"\n{'Evidence':{_LABEL}}{plain(outline.page)}" if outline.page else ""
    return "\n\n".join(filter(None, paragraphs)) + page


class _Screen:
    def __init__(self, width: int, colour: bool) -> None:
        self.console = Console(
            width=width,
            height=1,  # with both given, nothing depends on a real terminal
            color_system="standard" if colour else None,
            no_color=False,
            force_jupyter=False,
            legacy_windows=False,
        )

    def text(self, parts: Iterable[RenderableType]) -> str:
        with self.console.capture() as captured:
            for part in parts:
                self.console.print(part)
        return "\n".join(map(str.rstrip, captured.get().replace(_GLUE, " ").splitlines()))

    def styled(self, sentence: str, style: str = "") -> Styled:
        """Names, commands and relations such as `p = 0.1` stay on one line, if they can."""

        def whole(text: str) -> str:
            fits = cell_len(text) < self.console.width - _LABEL - 2
            return text.replace(" ", _GLUE) if fits else text

        def words(text: str) -> str:
            return text.replace(" = ", whole(" = ")).replace(" < ", whole(" < "))

        return Styled(
            format_spans(sentence, words, whole, lambda typed: whole(f"`{typed}`")), style
        )

    def drawn(self, blocks: Sequence[o.Element], nested: bool = False) -> Iterator[RenderableType]:
        for block in blocks:
            match block:
                case o.Section():
                    yield from () if nested else [self.styled(block.title, "bold")]
                    yield from self.drawn(block.blocks, nested=True)
                case o.Text():
                    yield self.styled(block.text)
                case o.Bullets():
                    yield self.styled(" ".join(block.lines))
                case o.More(count, noun) if count > 0:
                    yield self.styled(f"  ... and {plural(count, f'more {noun}')}.", "dim")
                case o.Fold():
                    yield self.styled(f"  ... and {block.title}.", "dim")
                case o.Statements():
                    yield from self._statements(block)
                case o.Table():
                    yield self._table(block)

    def _statements(self, block: o.Statements) -> Iterator[RenderableType]:
        grid = Grid.grid(Column(width=_LABEL), Column(overflow="fold"))
        for label, text, state, note in block.rows:
            colour = _COLOURS.get(o.tone(state), "bold yellow") if state else "bold"
            if block.style != "verdicts":
                grid.add_row(Styled(label, colour), self.styled(text))
                continue
            told = Styled.assemble((label, colour), ": ", self.styled(f"{text} {note}"))
            yield Styled("\n") + Styled("\n  ").join(
                told.wrap(self.console, self.console.width - 2)
            )
        yield grid

    def _table(self, table: o.Table) -> Grid:
        """Figures first, and then the names, where a long one disturbs nothing."""
        figures = [at for at in range(len(table.head)) if at not in table.names]
        columns = (Column(justify="right", overflow="fold") for _ in figures)
        grid = Grid.grid(*columns, Column(overflow="fold"), padding=(0, 2))
        for row in (table.head, *table.rows):
            cells = [cell if isinstance(cell, str) else cell.text for cell in row]
            texts = [*(cells[at] for at in figures), ": ".join(cells[at] for at in table.names)]
            grid.add_row(
                *(Styled(plain(text)) for text in texts), style="dim" if row is table.head else None
            )
        return grid
