import { render } from "preact";
import { App } from "./frame/app.tsx";
import { applyTheme } from "./frame/theme.ts";

applyTheme();
render(<App />, document.body);
