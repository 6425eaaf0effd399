const ICONS = {
  alert: "M8 2 1.5 13.5h13zM8 6.5v3M8 11.5v.1",
  chart: "M3 13.5v-5M8 13.5v-11M13 13.5v-8",
  check: "m3.5 8.5 3 3 6-7",
  chevron: "m6 4 4 4-4 4",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2M8 5v3l2 1.5",
  close: "m4 4 8 8M12 4l-8 8",
  dots: "M3.5 8h.1M8 8h.1M12.5 8h.1",
  download: "M8 2.5v8M4.5 7.5 8 11l3.5-3.5M3 13.5h10",
  inbox: "M2 9l2-6h8l2 6v4H2zM2 9h3.5l1 1.5h3l1-1.5H14",
  leave: "M6.5 2.5H3v11h3.5M7 8h7M11 5l3 3-3 3",
  menu: "M2.5 4h11M2.5 8h11M2.5 12h11",
  plus: "M8 3v10M3 8h10",
  reply: "M6 3.5 2.5 7 6 10.5M2.5 7H10a3.5 3.5 0 0 1 3.5 3.5v2",
  send: "M8 13V3M3.5 7.5 8 3l4.5 4.5",
  spin: "M8 2.5A5.5 5.5 0 1 1 2.5 8",
  stop: "M4.5 4.5h7v7h-7z",
  theme: "M13.5 9.5A6 6 0 1 1 6.5 2.5a4.8 4.8 0 0 0 7 7",
  tree: "M2.5 3.5h7M4 3.5V12h2.5M4 8h2.5M9 8h4.5M9 12h3",
  file: "M4 2h5l3 3v9H4zM9 2v3h3",
  list: "M6 4h7.5M6 8h7.5M6 12h7.5M2.5 4h.1M2.5 8h.1M2.5 12h.1",
  sliders: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  tenants: "M2.5 13.5v-11h6v11M8.5 6.5h5v7M1.5 13.5h13M5 5.5h1M5 8.5h1",
};

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg viewBox="0 0 16 16" class={`icon icon-${name}`} aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton({ name, label, onClick }: { name: IconName; label: string; onClick(): unknown }) {
  return (
    <button type="button" class="quiet square" aria-label={label} title={label} onClick={() => onClick()}>
      <Icon name={name} />
    </button>
  );
}

export function Logo() {
  return <img class="logo" src="/console/icon.svg" alt="" />;
}
