"""Vue, Svelte, Kotlin, Swift and Dart: their symbols, and who is reached by a change."""

import pytest

from satchel.actions.impact import impact
from satchel.index.kinds import is_test
from satchel.index.parse import parse


def users(folder, files, ref):
    """Name the files that a change reaches."""
    found = impact(folder.write(files).project(), [ref])
    return sorted({row.ref for row in (*found.files, *found.tests)} - {ref.partition("::")[0]})


def spans(path, text):
    return [(each.name, each.start, each.end) for each in parse(path, text).symbols]


MONEY = "export function cents(x) { return x }\nexport function tax(x) { return x }\n"


def test_a_component_keeps_the_line_numbers_of_its_file():
    text = """<template>
  <p>Größe: it's {{ total() }}</p>
</template>
<!-- <script>function old() {}</script> -->
<script setup lang="ts" generic="T extends A<B>">
function total(): number {
  return 1
}
</script>
<style>p { color: red }</style>
"""
    assert spans("a.vue", text) == [("default", 1, 3), ("total", 6, 8)]


@pytest.mark.parametrize(
    ("suffix", "markup", "used"),
    [
        ("vue", "<p>It's {{ cents(1) }}, isn't it</p>", True),
        ("vue", '<p :title="cents(1)" />', True),
        ("vue", "<p\n  @click='\n cents(1)' />", True),
        ("vue", '<p v-if="1 > cents(1)" />', True),
        ("vue", "<p :cents />", True),
        ("vue", '<p :cents="1" class="cents">cents</p><!-- {{ cents }} -->', False),
        ("svelte", '<p title="a {cents({ a: 1 })}">x</p>', True),
        ("svelte", "{#if a}<p>It's</p>{/if} {$cents}", True),
        ("svelte", "<p use:cents />", True),
        ("svelte", '<p class="cents">cents</p><style>p { cents: 1 }</style>', False),
    ],
)
def test_code_in_markup_is_a_use_and_its_text_is_not(folder, suffix, markup, used):
    files = {
        "money.js": MONEY,
        f"Price.{suffix}": f"<script>\nimport {{ cents }} from './money'\n</script>\n{markup}\n",
        "main.js": f"import Price from './Price.{suffix}'\nmount(Price)\n",
    }
    assert ("main.js" in users(folder, files, "money.js::cents")) is used


def test_a_component_is_used_by_its_tag_with_or_without_an_import(folder):
    files = {
        "components/cart/Total.vue": "<template><p /></template>\n",
        "a.vue": "<template><cart-total /></template>\n",
        "b.vue": "<template><Total /></template>\n",
        "c.vue": "<template><Total /></template><script>import Total from 'ui'</script>\n",
        "d.vue": "<template><p>Total</p></template>\n",
    }
    assert users(folder, files, "components/cart/Total.vue") == ["a.vue", "b.vue"]


def test_a_global_filter_is_used_by_the_templates_that_name_it(folder):
    files = {
        "money.js": MONEY,
        "filters/index.js": "export { cents, tax } from '../money'\n",
        "a.vue": "<template>{{ price | cents }}</template>\n",
        "b.vue": "<template>{{ price | tax }}</template>\n",
    }
    assert users(folder, files, "money.js::cents") == ["a.vue", "filters/index.js"]


@pytest.mark.parametrize(("needs", "expected"), [("nuxt", ["a.vue", "b.ts"]), ("vue", [])])
def test_nuxt_imports_what_the_shared_folders_export(folder, needs, expected):
    files = {
        "package.json": f'{{"dependencies": {{"{needs}": "4"}}}}',
        "utils/money.ts": MONEY,
        "a.vue": "<template>{{ cents(1) }}</template>\n",
        "b.ts": "export const price = cents(1)\n",
        "c.ts": "const { cents } = other()\ncents(1)\n",
        "d.ts": "tax(price2.cents)\n",
    }
    assert users(folder, files, "utils/money.ts::cents") == expected


@pytest.mark.parametrize("module", ["@/lib/money", "~/lib/money.js", "$lib/money"])
def test_the_usual_aliases_need_no_configuration(folder, module):
    files = {
        "package.json": '{"name": "shop"}',
        "src/lib/money.js": MONEY,
        "src/a.svelte": f"<script>import {{ cents }} from '{module}'</script>{{cents(1)}}",
    }
    assert users(folder, files, "src/lib/money.js::cents") == ["src/a.svelte"]


KOTLIN = """package shop
/** A cart. */
@Keep
class Cart(val size: Int) {
  val empty: Boolean
    get() = size == 0
  companion object {
    const val MOST = 3
  }
}
fun Int.cents(): Int {
  return this
}
private fun helper() = 1
"""


def test_kotlin_symbols():
    assert spans("a.kt", KOTLIN) == [
        *[("Cart", 2, 10), ("Cart.empty", 5, 6), ("Cart.MOST", 8, 8)],
        *[("cents", 11, 13), ("helper", 14, 14)],
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("cents", ["Alias.kt", "Same.kt", "Star.kt"]), ("Cart", ["Old.java"]), ("helper", [])],
)
def test_kotlin_users(folder, name, expected):
    files = {
        "Cart.kt": KOTLIN,
        "Same.kt": 'package shop\nfun a() = "${f("x").cents()} helper"\n',
        "Star.kt": "package web\nimport shop.*\nfun b() = 1.cents() + helper()\n",
        "Alias.kt": "package web\nimport shop.cents as c\nfun d() = 1.c()\n",
        "Other.kt": "package other\nfun e() = 1.cents()\n",
        "Text.kt": 'package shop\nfun g() = "1.cents()"\n',
        "Old.java": "package shop;\nclass Old { Cart cart; }\n",
    }
    assert users(folder, files, f"Cart.kt::{name}") == expected


SWIFT = """/// A cart.
public struct Cart {
    var empty: Bool {
        true
    }
    init() {}
}
extension Int {
    func cents() -> Int { self }
}
extension Date {
    init(day: Day) {}
}
private func helper() {}
"""


def test_swift_symbols():
    assert spans("a.swift", SWIFT)[:5] == [
        *[("Cart", 1, 7), ("Cart.empty", 3, 5), ("Cart.init", 6, 6)],
        *[("Int", 8, 10), ("Int.cents", 9, 9)],
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Cart.init", ["Sources/Web/Page.swift"]),
        ("Int.cents", ["Sources/Shop/Label.swift"]),
        ("Date.init", ["Sources/Shop/Due.swift"]),
        ("helper", []),
    ],
)
def test_swift_users(folder, name, expected):
    files = {
        "Package.swift": 'let targets = ["Shop", "Web", "Apart"]\n',
        "Sources/Shop/Cart.swift": SWIFT,
        "Sources/Shop/Label.swift": 'func label() { helper("Cart \\(1.cents())") }\n',
        "Sources/Shop/Due.swift": "let due = Date(day: 1)\n",
        "Sources/Web/Page.swift": "import Shop\nlet cart = Cart()\n",
        "Sources/Apart/Own.swift": "import Library\nlet other = Cart()\n",
    }
    assert users(folder, files, f"Sources/Shop/Cart.swift::{name}") == expected


DART = """part 'page.dart';
class Cart {
  Cart.empty();
  /// The sum.
  @override
  int total() {
    return 1;
  }
}
extension Money on int {
  int get cents => this;
}
const most = 3;
"""


def test_dart_symbols():
    assert spans("a.dart", DART) == [
        *[("Cart", 2, 9), ("Cart.empty", 3, 3), ("Cart.total", 4, 8)],
        *[("cents", 11, 11), ("most", 13, 13)],
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("most", ["bin/prefix.dart", "lib/page.dart"]), ("cents", ["bin/shown.dart"])],
)
def test_dart_users(folder, name, expected):
    files = {
        "pubspec.yaml": "name: shop\n",
        "lib/cart.dart": DART,
        "lib/page.dart": "part of 'cart.dart';\nString f() => 'of $most';\n",
        "lib/shop.dart": "export 'cart.dart';\n",
        "lib/quiet.dart": "import 'cart.dart';\nString g() => 'most';\n",
        "bin/prefix.dart": "import 'package:shop/shop.dart' as s;\nint h() => s.most;\n",
        "bin/shown.dart": "import '../lib/cart.dart' show Money;\nint i() => 1.cents;\n",
        "bin/apart.dart": "import '../lib/quiet.dart';\nint j() => most;\n",
    }
    assert users(folder, files, f"lib/cart.dart::{name}") == expected


@pytest.mark.parametrize("path", ["app/src/androidTest/Fake.kt", "ShopTests/Fake.swift"])
def test_a_language_names_its_own_test_folders(path):
    assert is_test(path)
