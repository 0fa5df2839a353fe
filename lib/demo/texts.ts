import arch from "./files/arch.md" with { type: "text" };
import contacts from "./files/contacts.sh" with { type: "text" };
import csvFirst from "./files/csv_first.sh" with { type: "text" };
import csvMended from "./files/csv_mended.sh" with { type: "text" };
import prd from "./files/prd.md" with { type: "text" };
import sealed from "./files/sealed.sh" with { type: "text" };
import tests from "./files/tests.sh" with { type: "text" };

/** The project as the demo finds it. Its scripts use nothing but the shell. */
export const PROJECT = {
  "README.md": "# Contacts\n\nA contact book: `name|note` on each line of `book.txt`. Run `sh contacts.sh list`.\n",
  "book.txt": 'Front desk|open 9 to 5\nPrint shop|posters, flyers\nHardware store|ask for 3" nails\n',
  "contacts.sh": contacts,
  "test/run.sh": tests,
};

const withExport = contacts.replace("  *)", "  export) . ./csv.sh && export_book ;;\n  *)").replace(
  'list"',
  'list|export"',
);
const withTest = (...checks: string[]): string => tests.replace("exit $failed", [...checks, "exit $failed"].join("\n"));
const COMMA_TEST = `check "export quotes a comma" 'Shop|a, b' export 'name,note\nShop,"a, b"'`;
const QUOTE_TEST = `check "export doubles a quote" 'Shop|"a"' export 'name,note\nShop,"""a"""'`;

/** What the scripted agent writes in each step. The first build really does mishandle a double quote. */
export const WORK: Record<string, Record<string, string>> = {
  prd: { ".gatehouse/PRD.md": prd },
  arch: { ".gatehouse/ARCH.md": arch },
  seal: {
    "test/sealed.sh": sealed,
    "suite.yaml": "command: sh test/sealed.sh\n" +
      "tests: [prints_header, keeps_order, quotes_comma, doubles_quote, empty_note]\n" +
      "interface: sh contacts.sh export, which reads the file named by BOOK and prints CSV\n",
  },
  build: {
    "csv.sh": csvFirst,
    "contacts.sh": withExport,
    "test/run.sh": withTest(COMMA_TEST),
    ".gatehouse/CONCERNS.md":
      "- csv.sh:1: a field that starts with = is not escaped, so a spreadsheet runs it as a formula.\n",
    ".gatehouse/BUILD.md": "---\ntest: sh test/run.sh\n---\n\n# Summary\n\n`export` prints the book as CSV, " +
      "through the new `csv.sh`.\n\n# Tests\n\nA field with a comma is quoted. The earlier tests still pass.\n",
  },
  harden: { "csv.sh": csvMended, "test/run.sh": withTest(COMMA_TEST, QUOTE_TEST) },
};
