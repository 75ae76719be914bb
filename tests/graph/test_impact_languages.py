import pytest

from satchel.actions.impact import impact

GO = {"go.mod": "module shop\n", "money/a.go": "package money\nvar Tax, Rate = 1, 2\n"}
GO_USER = 'package web\nimport "shop/money"\nfunc f() { use(money.Rate) }\n'
JS = {"money.ts": "export function cents() {}\n"}
JS_USER = "import * as money from './money';\n"
CARGO = {"Cargo.toml": '[package]\nname = "shop"\n', "src/money.rs": "pub fn cents() {}\n"}
CSHARP = {"Money.cs": "namespace Shop.Core;\nclass Money { static void Cents() {} }\n"}
PHP = {"money.php": "<?php\nfunction cents() {}\n"}


def reaches(folder, ref, files, user, text):
    found = impact(folder.write({**files, user: text}).project(), [ref])
    return user in [each.ref for each in found.files + found.tests]


@pytest.mark.parametrize("more", [{}, {"money/gen.go": "//go:build ignore\n\npackage main\n"}])
def test_go(folder, more):
    assert reaches(folder, "money/a.go::Rate", GO | more, "web/a.go", GO_USER)


@pytest.mark.parametrize(
    ("more", "text"),
    [
        ({"b.ts": "export { cents as default } from './money';"}, "import c from './b';\nc();"),
        ({}, JS_USER + "const slash = /[/*]/;\nmoney.cents();"),
        ({}, JS_USER + "const link = <a>http://shop {money.cents()}</a>;"),
        ({"money.js": ""}, "import { cents } from './money.js';"),
        (
            {
                "tsconfig.json": '{"extends": "@shop/config/base.json"}',
                "c/package.json": '{"name": "@shop/config"}',
                "c/base.json": '{"compilerOptions": {"paths": {"in/*": ["${configDir}/*"]}}}',
            },
            "import { cents } from 'in/money';",
        ),
        (
            {
                "tsconfig.json": '{"references": [{"path": "./tsconfig.web.json"}]}',
                "tsconfig.web.json": '{"compilerOptions": {"paths": {"in/*": ["./*"]}}}',
            },
            "import { cents } from 'in/money';",
        ),
    ],
)
def test_typescript(folder, more, text):
    assert reaches(folder, "money.ts::cents", JS | more, "user.tsx", text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cents", "use shop::prelude::*;\nfn f() { cents() }"),
        ("cents", "use shop::prelude::cents;"),
        ("cents", "fn f() { ::shop::money::cents() }"),
        ("cents", "use till::money::cents;"),
        ("round", "fn f() { round!(1) }"),
        ("round", "use shop::round;"),
    ],
)
def test_rust(folder, name, text):
    files = CARGO | {
        "src/lib.rs": "pub mod money;\npub mod prelude { pub use crate::money::cents; }\n",
        "src/money.rs": "pub fn cents() {}\nmacro_rules! round { () => {} }\n",
        "app/Cargo.toml": '[dependencies]\ntill = { path = "..", package = "shop" }\n',
    }
    assert reaches(folder, f"src/money.rs::{name}", files, "app/src/main.rs", text)


@pytest.mark.parametrize(("call", "expected"), [("cents", True), ("tax", False)])
def test_a_static_wildcard_takes_each_member_by_its_name(folder, call, expected):
    files = {"Money.java": "package shop;\nclass Money {\n int cents() {}\n int tax() {}\n}"}
    text = f"import static shop.Money.*;\nclass User {{\n void f() {{ {call}(); }}\n}}"
    assert reaches(folder, "Money.java::cents", files, "User.java", text) is expected


@pytest.mark.parametrize(
    ("head", "call", "more"),
    [
        ("", "Shop.Core.Money.Cents", {}),
        ("namespace Shop.Web;", "Core.Money.Cents", {}),
        ("namespace Shop.Web;\nusing Core;", "Money.Cents", {}),
        ("using C = Shop.Core;", "C.Money.Cents", {}),
        ("using static Shop.Core.Money;", "Cents", {}),
        ("", "Money.Cents", {"a.csproj": '<Using Include="Shop.Core" />'}),
    ],
)
def test_csharp(folder, head, call, more):
    text = f"{head}\nclass User {{ void F() {{ {call}(); }} }}"
    assert reaches(folder, "Money.cs::Cents", CSHARP | more, "User.cs", text)


def test_a_c_variable_reaches_those_who_include_its_declaration(folder):
    files = {"lib/money.c": "int rate = 3;\n", "lib/money.h": "extern int rate;\n"}
    text = "#include <money.h>\nint f(void) { return rate + 1; }\n"
    assert reaches(folder, "lib/money.c::rate", files, "user.c", text)


@pytest.mark.parametrize(
    "text",
    ["<?php $a = 'x\ny'; cents();", "<p>It's <?= cents() ?>", "<?php $a = <<<E\n/*\nE;\ncents();"],
)
def test_php(folder, text):
    assert reaches(folder, "money.php::cents", PHP, "user.php", text)


@pytest.mark.parametrize(
    ("path", "text", "kind"),
    [
        ("a.py", "from importlib import import_module as load\n", "dynamic"),
        ("a.py", "\ndef f(name):\n    runpy.run_module(name)\n", "dynamic"),
        ("a.ts", "import.meta.glob('./*.ts');", "dynamic"),
        ("a.php", "<?php new $kind();", "dynamic"),
        ("A.java", "class A { Object a = loader.loadClass(name); }", "dynamic"),
        ("bin/shop", "#!/usr/bin/env python3\nimport shop\n", "unparsed"),
    ],
)
def test_code_that_loads_other_code_unseen_is_a_blind_spot(folder, path, text, kind):
    spots = folder.write({path: text}).project().index.blind_spots()
    assert [(spot.path, spot.kind) for spot in spots] == [(path, kind)]


def test_a_file_that_is_reached_through_another_is_marked(folder):
    uses = "from {} import f as g\ndef f():\n    g()\n"
    files = {"a.py": "def f(): ...\n", "b.py": uses.format("a"), "c.py": uses.format("b")}
    lines = folder.write(files).run("impact", "a.py::f").stdout.splitlines()
    assert {"  b.py (inferred)", "  c.py (inferred) indirect"} <= set(lines)


@pytest.mark.parametrize(
    ("user", "text", "expected"),
    [
        (
            "A.java",
            "package web;\nimport com.shop.MoneyKt;\nclass A { int a = MoneyKt.cents(); }",
            1,
        ),
        ("A.java", "package com.shop;\nclass A { int a = MoneyKt.cents(); }", 1),
        ("A.java", "package com.shop;\nclass A { int a = MoneyKt.tax(); }", 0),
        ("A.kt", "package com.web\nval a = com.shop.cents()", 1),
    ],
)
def test_a_kotlin_function_is_reached_without_an_import_of_its_name(folder, user, text, expected):
    files = {"Money.kt": "package com.shop\nfun cents() = 1\nfun tax() = 2\n"}
    assert reaches(folder, "Money.kt::cents", files, user, f"{text}\n") == expected
