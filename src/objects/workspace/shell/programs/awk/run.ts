import { Failure } from "../errors.ts";
import { Options } from "../options.ts";
import type { Process } from "../process.ts";
import { assertSupported } from "./expressions.ts";
import { FileNeeded, Machine } from "./machine.ts";
import { Jump, ProgramParser } from "./statements.ts";
import { Input } from "./values.ts";

function runRules(rules: (() => unknown)[], machine: Machine): Jump | undefined {
  try {
    for (const rule of rules) rule();
    return undefined;
  } catch (jump) {
    if (!(jump instanceof Jump)) throw jump;
    if (jump.to === "nextfile") machine.skipFile();
    if (jump.exitCode !== undefined) machine.process.exitCode = jump.exitCode & 255;
    return jump;
  }
}

function runProgram(source: string, machine: Machine): void {
  const { BEGIN, main, END } = new ProgramParser(source, machine).parse();
  let jump = runRules(BEGIN, machine);
  while (jump?.to !== "exit" && main.length + END.length > 0) {
    const record = machine.nextRecord();
    if (record === undefined) break;
    machine.setField(0, record);
    jump = runRules(main, machine);
  }
  runRules(END, machine);
}

async function writeOutputs(process: Process, { outputs }: Machine): Promise<void> {
  process.print(outputs.get("") ?? "");
  for (const [target, text] of outputs) {
    if (target.startsWith("|")) await process.run(["sh", "-c", target.slice(1)], text);
    else if (target !== "") await process.write(target.replace(/^>>?/, ""), text, { append: target.startsWith(">>") });
  }
}

export async function awk(process: Process): Promise<void> {
  const options = new Options(process.args, "F/field-separator: v/assign: f/file:", { stopsAtOperand: true });
  const operands = [...options.operands];
  const sources = options.has("f")
    ? await Promise.all(options.all("f").map((it) => process.read(it, 2)))
    : operands.splice(0, 1);
  if (sources.length === 0) throw new Failure("a program is needed", 2);
  const paths = operands.filter((it) => !/^[a-zA-Z_]\w*=/.test(it));
  const files = new Map<string, string | undefined>();
  const load = async (path: string): Promise<unknown> =>
    files.set(path, await process.read(path).catch(() => undefined));
  for (const path of paths) await load(path);
  const tableOf = (entries: [unknown, string][]): Map<string, Input> =>
    new Map(entries.map(([key, text]) => [String(key), new Input(text)]));
  for (;;) {
    const machine = new Machine(process, paths.length > 0 ? operands : [...operands, "-"], files);
    machine.global("ENVIRON").value = tableOf(Object.entries(process.env));
    machine.global("ARGV").value = tableOf([...["awk", ...operands].entries()]);
    machine.global("ARGC").value = operands.length + 1;
    for (const [name, value] of options.given) {
      if (name === "v") assertSupported(value.split("=")[0] as string);
      if (name !== "f" && !machine.assign(name === "F" ? `FS=${value}` : value))
        throw new Failure(`\`${value}' is not var=value`, 2);
    }
    try {
      runProgram(sources.join("\n"), machine);
    } catch (error) {
      if (error instanceof FileNeeded) {
        await load(error.message);
        continue;
      }
      if (error instanceof Failure) await writeOutputs(process, machine);
      throw error;
    }
    return writeOutputs(process, machine);
  }
}
