"""Measures HumanGL against a peer in the same run. docs/speed.md explains each figure."""

import sys

from host import detour_worker, find, profile

# Each is a module in scripts/inside/benchmarks, and says whether it needs a window.
BENCHMARKS = {
    "gl": True,
    "rotate": True,
    "pull": True,
    "crowd": True,
    "street": True,
    "duplicate": False,
    "bake": False,
    "direct": False,
    "rooms": False,
    "together": False,
    "bystander": False,
    "scaling": True,
    "mocap": False,
    "character": False,
    "export": False,
    "poses": False,
    "pictures": False,
    "memory": False,
}


def main() -> int:
    parser = find.parser(__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(BENCHMARKS)}; all of them by default")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - BENCHMARKS.keys():
        parser.error(f"there is no benchmark called {unknown.pop()}")
    status = 0
    with detour_worker.running(), profile.installed(find.blender(arguments.blender)) as scratch:
        scratch.add_tools()
        for name in arguments.names or BENCHMARKS:
            print(f"\n== {name}", flush=True)
            if not BENCHMARKS[name]:
                status |= scratch.headless(f"benchmarks.{name}")
            elif reason := scratch.why_no_window():
                print(f"Skipped: {reason}.")
            else:
                status |= scratch.driven_window(f"benchmarks.{name}")
    return status


if __name__ == "__main__":
    sys.exit(main())
