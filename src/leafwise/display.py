"""Lets results print and draw themselves, while the views stay above them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leafwise.files import StrPath


class Displayable:
    __slots__ = ()

    def __repr__(self) -> str:
        from leafwise.views.text import describe

        return describe(self)

    def _repr_html_(self) -> str:
        from leafwise.views.html import fragment

        return fragment(self)

    def to_html(self) -> str:
        """A whole page that needs no network."""
        from leafwise.views.html import page

        return page(self)


class Drawable(Displayable):
    __slots__ = ()

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """As .svg, .png or .html."""
        from leafwise.views.html import save_picture

        save_picture(self, path, overwrite=overwrite)
