// Reviews every file, has each finding checked by a second agent, and returns one report.
const SEVERITIES = ["high", "medium", "low"];
const object = (properties) => ({ type: "object", properties, required: Object.keys(properties) });
const finding = object({ line: { type: "integer" }, severity: { enum: SEVERITIES }, problem: { type: "string" } });
const review = object({ findings: { type: "array", maxItems: 5, items: finding } });
const verdict = object({ isReal: { type: "boolean" }, reason: { type: "string" } });

// The agents need no tools, so nothing that a file says can make them act.
const shared = { tools: { deny: ["*"] }, retries: 1 };
const shown = ({ path, text }) =>
  `<file path=${JSON.stringify(path)}>\n${text.split("\n").map((line, index) => `${index + 1} ${line}`).join("\n")}\n</file>`;

const confirmed = [];
const problems = [];
let rejected = 0;

async function check(file, found) {
  const place = `${file.path}:${found.line}`;
  const prompt = `A reviewer claims a bug at ${place}: ${found.problem}\nTry to prove the claim wrong.\n${shown(file)}`;
  try {
    const { isReal, reason } = await agents.run(prompt, { ...shared, schema: verdict, label: place, phase: "Check" });
    if (isReal) confirmed.push({ ...found, place, reason });
    else rejected++;
  } catch (error) {
    problems.push(`${place} was not checked (${error.message}). The claim: ${found.problem}`);
  }
}

await Promise.all(
  args.files.map(async (file) => {
    const prompt = `Review this file for bugs. Report only what would go wrong, and nothing about style.\n${shown(file)}`;
    try {
      const { findings } = await agents.run(prompt, { ...shared, schema: review, label: file.path, phase: "Review" });
      await Promise.all(findings.map((found) => check(file, found)));
    } catch (error) {
      problems.push(`${file.path} was not reviewed (${error.message}).`);
    }
  }),
);

phase("Report");
const rank = ({ severity }) => SEVERITIES.indexOf(severity);
confirmed.sort((a, b) => rank(a) - rank(b) || (a.place < b.place ? -1 : 1));
const lines = confirmed.map(({ severity, place, problem, reason }) => `- **${severity}** \`${place}\`: ${problem} ${reason}`);
const summary =
  lines.length === 0
    ? "No finding was confirmed."
    : await agents
        .run(`Sum up these findings in one paragraph, the worst first:\n${lines.slice(0, 200).join("\n")}`, shared)
        .catch((error) => `There is no summary (${error.message}).`);
const section = (title, items) => (items.length > 0 ? [`## ${title}`, items.join("\n")] : []);
const left = [...problems.sort(), ...args.skipped.map((path) => `${path} is large, or is not a text file.`)];
return [
  "# Review",
  `Files: ${args.files.length}. Findings confirmed: ${confirmed.length}. Rejected by the second agent: ${rejected}.`,
  summary,
  ...section("Findings", lines),
  ...section("Not covered", left.map((line) => `- ${line}`)),
].join("\n\n");
