"""Makes the pictures in docs/images from a real Blender window. It needs xvfb-run."""

import sys

from host import find, profile


def main() -> int:
    parser = find.parser(__doc__)
    parser.add_argument("names", nargs="*", help="which pictures; all of them by default")
    arguments = parser.parse_args()
    with profile.installed(find.blender(arguments.blender)) as scratch:
        scratch.add_tools("pictures")
        return scratch.driven_window("pictures", *arguments.names, size=(1400, 950))


if __name__ == "__main__":
    sys.exit(main())
