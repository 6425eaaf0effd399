const lines = (...all: string[]) => `${all.join("\n")}\n`;

const items = [
  { name: "pen", kind: "office", price: 2.5, tags: ["blue"] },
  { name: "lamp", kind: "home", price: 30, tags: [] },
  { name: "desk, oak", kind: "office", price: 120 },
];

/** The workspace in which each command starts. A name that ends in `.sh` can be run. */
export const FILES: Record<string, string | Buffer> = {
  ".env": "KEY=value\n",
  "a.txt": lines("alpha", "beta", "gamma"),
  "b.txt": lines("beta", "delta", "gamma"),
  "bom.txt": "\ufeffmarked\n",
  "crlf.txt": "one\r\ntwo\r\n",
  "data.json": lines(
    JSON.stringify({ name: "demo", version: "1.0.0", meta: { n: 1, "odd-key": true }, items }, null, 2),
  ),
  "docs/guide.md": lines(
    "# Guide",
    "",
    "The *first* words.",
    "",
    "",
    "## Install",
    "Run the thing.",
    "",
    "## Use",
    "Go.",
  ),
  "docs/README.md": lines("Read me."),
  empty: "",
  "events.jsonl": lines('{"n":1,"ok":true}', '{"n":2,"ok":false}', '{"n":3,"ok":true}'),
  "fruit.txt": lines("banana", "apple", "Cherry", "date", "apple", "Apple"),
  "image.png": Buffer.from("89504e470d0a1a0a0000000d49484452c3a9ff00fe800a1b", "hex"),
  "latin1.txt": Buffer.from("caf\xe9 cr\xe8me\nna\xefve\n", "latin1"),
  "log.txt": lines(
    "2024-01-01 10:00:00 INFO user=ada from 10.0.0.1 took 12ms",
    "2024-01-01 10:00:05 ERROR user=bob [db] a.b failed",
    "2024-01-01 10:01:00 INFO user=ada -x took 340ms",
    "2024-01-02 08:59:00 INFO user=eve C:\\temp",
    "2024-01-02 09:00:00 WARN user=cy from 192.168.1.20 took 1500ms",
    "2024-01-02 09:30:00 ERROR user=ada gave up",
  ),
  "nonl.txt": "first\nlast",
  "nums.txt": lines("10", "9", "100", "-3", "2.5", "9"),
  "people.csv": lines("name,age,city", "ada,36,Oslo", "bob,25,Lima", "cy,101,Oslo", "dee,29,Pune"),
  "run.sh": lines("#!/bin/bash", 'echo "ran $1"'),
  "src/app.js": lines("// TODO: split", "const app = make();", "function main() {", "  console.log(app);", "}"),
  "src/index.js": lines("import './app.js';"),
  "src/lib/util.js": lines("export const one = 1;", "// TODO: more", "export const two = 2;"),
  "src/tool.py": lines("def tool():", "    pass  # TODO"),
  "tabs.tsv": lines("id\tname", "1\tzed", "22\tamy"),
  "utf8.txt": lines("école été", "日本 語", "😀 ok"),
  "with space.txt": lines("a spaced name"),
};
