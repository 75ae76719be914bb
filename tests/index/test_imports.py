import pytest


def edges(folder, files, source):
    index = folder.write(files).project().index
    found = {(edge.target, name) for edge in index.imports(source) for name in edge.names or [""]}
    return sorted(f"{target}::{name}".removesuffix("::") for target, name in found)


PYTHON = {
    "src/shop/__init__.py": "from .money import cents as to_cents\n",
    "src/shop/money.py": "def cents(): ...\n",
    "src/shop/json.py": "",
    "src/shop/web/__init__.py": "",
    "tools/helper.py": "",
    "tests/fixtures/requests/__init__.py": "",
}


@pytest.mark.parametrize(
    ("source", "text", "expected"),
    [
        ("tests/a.py", "from shop.money import cents", ["src/shop/money.py::cents"]),
        ("tests/a.py", "import shop.money as m", ["src/shop/money.py"]),
        (
            "tests/a.py",
            "from shop import money, to_cents",
            ["src/shop/__init__.py::to_cents", "src/shop/money.py"],
        ),
        ("tests/a.py", "from src.shop.money import *", ["src/shop/money.py"]),
        ("tests/a.py", "import_module('shop.money')", ["src/shop/money.py"]),
        ("src/shop/web/a.py", "def f():\n    from .. import money", ["src/shop/money.py"]),
        ("src/shop/web/a.py", "from . import name", ["src/shop/web/__init__.py::name"]),
        ("tools/a.py", "import helper", ["tools/helper.py"]),
        ("src/shop/a.py", "import json, helper, requests, money", []),
        ("src/shop/a.py", "'import shop'  # import shop", []),
    ],
)
def test_python(folder, source, text, expected):
    assert edges(folder, {**PYTHON, source: text}, source) == expected


NODE = {
    "base.json": '{/* all */ "compilerOptions": {"paths": {"@/*": ["./app/src/*"],},}}',
    "app/tsconfig.json": '{"extends": "../base"}',
    "app/package.json": '{"imports": {"#db": "./src/lib/index.js"}}',
    "app/src/money.ts": "export const cents = 1;",
    "app/src/lib/index.tsx": "",
    "app/src/help.md": "",
    "ui/package.json": '{"name": "@shop/ui", "exports": {".": {"import": "./dist/main.mjs"}}}',
    "ui/src/main.ts": "",
}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("import { cents as c } from './money.js'", "app/src/money.ts::cents"),
        ("import type { Id } from '@/money'", "app/src/money.ts::Id"),
        ("export * from './lib'", "app/src/lib/index.tsx"),
        ("export { cents } from './money'", "app/src/money.ts::cents"),
        ("const { cents } = require('./money')", "app/src/money.ts::cents"),
        ("const { cents } = await import('./money')", "app/src/money.ts::cents"),
        ("import money = require('./money')", "app/src/money.ts"),
        ("import db from '#db'", "app/src/lib/index.tsx"),
        ("import help from './help.md?raw'", "app/src/help.md"),
        ("import ui from '@shop/ui'; import React from 'react'", "ui/src/main.ts"),
    ],
)
def test_javascript_and_typescript(folder, text, expected):
    assert edges(folder, {**NODE, "app/src/a.ts": text}, "app/src/a.ts") == [expected]


def test_go_needs_only_the_files_whose_names_it_uses(folder):
    files = {
        "go.mod": "module example.com/shop\n",
        "money/v2/cents.go": "package money\nfunc Cents() {}\n",
        "money/v2/other.go": "package money\nfunc Other() {}\n",
        "money/v2/a_test.go": "package money\nfunc Hidden() {}\n",
        "cart.go": "package shop\nfunc total() {}\n",
        "idle.go": "package shop\nfunc idle() {}\n",
        "a.go": 'package shop\nimport "example.com/shop/money/v2"\n'
        "func f() { money.Cents(); money.Hidden(); total() } // idle()\n",
    }
    assert edges(folder, files, "a.go") == ["cart.go::total", "money/v2/cents.go::Cents"]


def test_rust(folder):
    files = {
        "money/Cargo.toml": '[package]\nname = "shop-money"\n',
        "money/src/lib.rs": "pub fn cents() {}",
        "src/main.rs": "mod web; mod cart;",
        "src/cart/mod.rs": "pub struct Cart;",
        "src/web.rs": "mod page;",
        "src/web/page/form.rs": "",
        "src/web/page.rs": "mod form;\nuse crate::{cart::{self, Cart as C}};\nuse std::fmt;\n"
        "fn f() { shop_money::cents(); }\nmod tests { use super::*; use super::super::serve; }\n",
    }
    assert edges(folder, files, "src/web/page.rs") == [
        "money/src/lib.rs::cents",
        "src/cart/mod.rs",
        "src/cart/mod.rs::Cart",
        "src/web.rs::serve",
        "src/web/page/form.rs",
    ]


def test_c_needs_its_headers_and_the_files_that_define_what_it_calls(folder):
    files = {
        "include/shop/money.h": "int cents(void);\n",
        "lib/money.c": "int cents(void) { return 1; }\nstatic int own(void) { return 1; }\n",
        "lib/stdio.h": "",
        "app/a.c": "#include <stdio.h>\n#include <shop/money.h>\nint f() { cents(); own(); }\n",
    }
    assert edges(folder, files, "app/a.c") == ["include/shop/money.h", "lib/money.c::cents"]


def test_java(folder):
    files = {
        "m/Money.java": "package shop.money; class Money {}",
        "m/Tax.java": "package shop.money; class Tax {}",
        "m/Idle.java": "package shop.money; class Idle {}",
        "w/Page.java": "package shop.web; class Page {}",
        "w/List.java": "package shop.web; class List {}",
        "t/A.java": "package shop.web;\nimport java.util.List;\nimport shop.money.*;\n"
        "import static shop.money.Money.cents;\nclass A { Page p; Tax t; List l; }",
    }
    expected = ["m/Money.java::Money.cents", "m/Tax.java::Tax", "w/Page.java::Page"]
    assert edges(folder, files, "t/A.java") == expected


def test_csharp(folder):
    files = {
        "Usings.cs": "global using Shop.Taxes;",
        "Tax.cs": "namespace Shop.Taxes; class Tax {}",
        "Cart.cs": "namespace Shop { class Cart {} }",
        "More.cs": "namespace Shop.Money; static class More { static int Cents(this int a) => a; }",
        "Far.cs": "namespace Elsewhere; class Far {}",
        "A.cs": "using Shop.Money;\nnamespace Shop.Web;\n"
        "class A { Cart c; Tax t; Far f = x.Cents(); }",
    }
    assert edges(folder, files, "A.cs") == ["Cart.cs::Cart", "More.cs::Cents", "Tax.cs::Tax"]


def test_ruby(folder):
    files = {
        "lib/shop/money.rb": "",
        "lib/shop/json.rb": "",
        "app/help.rb": "",
        "app/cart.rb": "module Shop\n  class Cart\n    def total; end\n  end\nend\n",
        "app/a.rb": "require 'shop/money'\nrequire 'json'\nrequire_relative 'help'\n"
        "module Shop\n  Cart::LIMIT\nend\n",
    }
    expected = ["app/cart.rb::Cart", "app/help.rb", "lib/shop/money.rb"]
    assert edges(folder, files, "app/a.rb") == expected


def test_php(folder):
    files = {
        "Money.php": "<?php namespace Shop\\Money; class Cents {} class Tax {}",
        "Page.php": "<?php namespace Shop\\Web; class Page {}",
        "boot.php": "<?php",
        "a.php": "<?php namespace Shop\\Web;\nuse Shop\\Money\\{Cents as C};\n"
        "require __DIR__ . '/boot.php';\nnew Page(new \\Shop\\Money\\Tax);",
    }
    expected = ["Money.php::Cents", "Money.php::Tax", "Page.php::Page", "boot.php"]
    assert edges(folder, files, "a.php") == expected


def test_a_name_is_followed_through_re_exports_to_its_definition(folder):
    files = {
        **PYTHON,
        "api.py": "from shop import *\nfrom a import *",
        "a.py": "from api import to_cents",
    }
    index = folder.write(files).project().index
    [(path, symbol)] = index.origins(index.imports("a.py")[0])
    assert (path, symbol.name) == ("src/shop/money.py", "cents")


def test_imports_that_cannot_be_followed_are_blind_spots_and_libraries_are_not(folder):
    files = {
        "a.py": "import numpy\nfrom .gone import x\nimportlib.import_module(name)\n",
        "a.js": "import 'react';\nimport './gone';\nrequire(`./${name}`);\n",
    }
    spots = folder.write(files).project().index.blind_spots()
    assert [(spot.path, spot.line, spot.kind) for spot in spots] == [
        (path, *spot) for path in ("a.js", "a.py") for spot in [(2, "unresolved"), (3, "dynamic")]
    ]


@pytest.mark.parametrize(
    "junk",
    ["", "[1]", "{", '{"extends": "./tsconfig", "compilerOptions": {"paths": 3}}', "[" * 5000],
)
def test_a_broken_build_file_costs_only_its_own_settings(folder, junk):
    broken = dict.fromkeys(["tsconfig.json", "package.json", "Cargo.toml", "go.mod"], junk)
    others = {"a.rs": "use x::y;", "a.go": 'package a\nimport "x"', "b.ts": ""}
    files = {**broken, **others, "a.ts": "import 'x'; import './b';"}
    assert edges(folder, files, "a.ts") == ["b.ts"]
