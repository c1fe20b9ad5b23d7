"""Pictures that a notebook draws, and that are still their markup."""


class SvgText(str):
    def _repr_svg_(self) -> str:
        return self[:]

    def __repr__(self) -> str:
        return f"<SVG picture of {len(self):,} characters>"


class SvgBytes(bytes):
    def _repr_svg_(self) -> str:
        return self.decode()

    def __repr__(self) -> str:
        return f"<SVG picture of {len(self):,} bytes>"
