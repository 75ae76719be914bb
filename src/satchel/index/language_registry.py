"""The languages that satchel parses, and how their files are named.

Every command that lists files needs these facts, so they are kept apart from the languages' own
modules, which load only when a file of theirs is read.
"""

from msgspec import Struct


class LanguageEntry(Struct, frozen=True):
    """One module of `languages`, and how its files are named."""

    module: str
    family: str  # Languages of one family can import each other.
    suffixes: str  # With spaces between them.
    test_names: str = ""  # Matches a test's file name, where the usual patterns do not.
    test_folders: str = ""  # The same for the name of a folder.
    generated: tuple[str, ...] = ()  # How the names of generated files end.
    interpreters: tuple[str, ...] = ()  # What a `#!` line calls it.
    package_file: str = ""  # The file that makes its folder a package.


REGISTERED = (
    LanguageEntry("c", "C", "c"),
    LanguageEntry(
        "cpp", "C", "h cc cpp cxx c++ hh hpp hxx inl ipp tpp tcc", generated=(".pb.cc", ".pb.h")
    ),
    LanguageEntry("csharp", "C#", "cs", generated=(".g.cs", ".Designer.cs", ".generated.cs")),
    LanguageEntry(
        "dart",
        "Dart",
        "dart",
        generated=(".g.dart", ".freezed.dart", ".mocks.dart", ".pb.dart"),
    ),
    LanguageEntry("go", "Go", "go", generated=(".pb.go",)),
    LanguageEntry("java", "Java", "java", test_names=r"Test[A-Z].*\.java"),
    LanguageEntry(
        "javascript",
        "JavaScript",
        "js jsx mjs cjs",
        generated=(".min.js", ".min.mjs", ".bundle.js"),
        interpreters=("node", "deno", "bun"),
    ),
    LanguageEntry("kotlin", "Java", "kt kts", test_folders=r"src/[a-z]\w*Test"),
    LanguageEntry("notebook", "Python", "ipynb"),
    LanguageEntry("php", "PHP", "php", interpreters=("php",)),
    LanguageEntry(
        "python",
        "Python",
        "py pyi pyw",
        test_names=r"conftest\.py",
        generated=("_pb2.py", "_pb2.pyi", "_pb2_grpc.py"),
        interpreters=("python",),
        package_file="__init__.py",
    ),
    LanguageEntry("ruby", "Ruby", "rb rake gemspec ru", interpreters=("ruby",)),
    LanguageEntry("rust", "Rust", "rs"),
    LanguageEntry("svelte", "JavaScript", "svelte"),
    LanguageEntry(
        "swift",
        "Swift",
        "swift",
        test_folders=r"[A-Z][\w ]*Tests",
        generated=(".pb.swift", ".generated.swift"),
    ),
    LanguageEntry(
        "typescript",
        "JavaScript",
        "ts tsx mts cts",
        generated=(".generated.ts",),
        interpreters=("tsx",),
    ),
    LanguageEntry("vue", "JavaScript", "vue"),
)

BY_SUFFIX = {suffix: entry for entry in REGISTERED for suffix in entry.suffixes.split()}
TEST_NAMES = "|".join(entry.test_names for entry in REGISTERED if entry.test_names)
TEST_FOLDERS = "|".join(entry.test_folders for entry in REGISTERED if entry.test_folders)
GENERATED = tuple(ending for entry in REGISTERED for ending in entry.generated)
INTERPRETERS = "|".join(name for entry in REGISTERED for name in entry.interpreters)
PACKAGE_FILES = tuple(entry.package_file for entry in REGISTERED if entry.package_file)
