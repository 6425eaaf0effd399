import type { UsageRow } from "../../../api/usage.ts";
import { list } from "../data/api.ts";
import { POLL_MS, useLoad } from "../data/reads.ts";
import { useTitle } from "../frame/places.ts";
import { dayOf, dollars, short, totalOf, whole } from "../ui/format.ts";
import { Empty, Figures, Trouble, Wide } from "../ui/widgets.tsx";

const DAYS = 30;

const sum = (rows: UsageRow[], field: "calls" | "input" | "output" | "cacheRead"): number =>
  rows.reduce((total, row) => total + row[field], 0);

function Chart({ rows }: { rows: UsageRow[] }) {
  const days = Array.from({ length: DAYS }, (_, at) => dayOf(DAYS - 1 - at));
  const totals = days.map((day) => ({ day, ...totalOf(rows.filter((row) => row.day === day)) }));
  const most = Math.max(...totals.map(({ tokens }) => tokens), 1);
  return (
    <section class="card">
      <h2>Tokens a day</h2>
      <div class="chart">
        {totals.map(({ day, tokens, usd }) => {
          const title = `${day}: ${short(tokens)} tokens${usd === undefined ? "" : `, ${dollars(usd)}`}`;
          const style = { height: `${(100 * tokens) / most}%` };
          return (
            <i
              key={day}
              title={title}
              role="img"
              aria-label={title}
              class={tokens > 0 ? "used" : undefined}
              style={style}
            />
          );
        })}
      </div>
      <div class="ends muted">
        <span>{days[0]}</span>
        <span>The tallest bar is {short(most)}</span>
        <span>{days.at(-1)}</span>
      </div>
    </section>
  );
}

function Breakdown({ rows, name, field }: { rows: UsageRow[]; name: string; field: "model" | "agentId" }) {
  const groups = [...Map.groupBy(rows, (row) => row[field])].sort(
    ([, a], [, b]) => totalOf(b).tokens - totalOf(a).tokens,
  );
  return (
    <Wide kind="card">
      <table class="figures" aria-label={`By ${name.toLowerCase()}`}>
        <thead>
          <tr>
            {[name, "Calls", "Input", "Cached", "Output", "Cost"].map((text) => (
              <th key={text}>{text}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {groups.map(([group, its]) => (
            <tr key={group}>
              <td>{group}</td>
              <td>{whole(sum(its, "calls"))}</td>
              {(["input", "cacheRead", "output"] as const).map((part) => (
                <td key={part}>{short(sum(its, part))}</td>
              ))}
              <td>{dollars(totalOf(its).usd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Wide>
  );
}

function Report({ rows }: { rows: UsageRow[] }) {
  if (rows.length === 0)
    return (
      <Empty icon="chart" title="No model calls yet">
        Their tokens and cost add up here.
      </Empty>
    );
  const { tokens, usd } = totalOf(rows);
  const unpriced = [...new Set(rows.flatMap((row) => (row.usd === null ? row.model : [])))];
  const today = dollars(totalOf(rows.filter(({ day }) => day === dayOf(0))).usd);
  return (
    <>
      <Figures
        figures={{
          Cost: dollars(usd),
          "Cost today": today,
          Tokens: short(tokens),
          "Model calls": whole(sum(rows, "calls")),
        }}
      />
      <Chart rows={rows} />
      <Breakdown rows={rows} name="Model" field="model" />
      <Breakdown rows={rows} name="Agent" field="agentId" />
      {unpriced.length > 0 && <p class="muted">No price is set for {unpriced.join(", ")}.</p>}
    </>
  );
}

export function UsagePage() {
  useTitle("Usage", `The last ${DAYS} days, in UTC`);
  const reading = useLoad("usage", () => list<UsageRow>("/v1/usage", { from: dayOf(DAYS - 1) }), POLL_MS);
  return (
    <div class="page">
      <Trouble {...reading} />
      {reading.data && <Report rows={reading.data.data} />}
    </div>
  );
}
