"""The hook through which notebooks show the library's objects."""


class Displayed:
    """Shows as a table or figure in a notebook."""

    def _repr_html_(self) -> str:
        from deeplinear.reporting.notebook import to_html

        return to_html(self)
