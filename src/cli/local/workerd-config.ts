import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { rootCertificates } from "node:tls";
import { type bundleWorker, MAIN_MODULE } from "./bundle.ts";

/** As in wrangler.toml. */
export const COMPATIBILITY = {
  compatibilityDate: "2026-12-01",
  compatibilityFlags: ["nodejs_compat", "global_fetch_strictly_public"],
};

/** The date implies the other, and workerd warns of a flag that it does not need. */
const FLAGS = COMPATIBILITY.compatibilityFlags.filter((flag) => flag !== "nodejs_compat");

/** In MB. Left alone, the space for new objects grows under load to a third of all that workerd allocates. */
const V8_FLAGS = ["--max-semi-space-size=4"];

export interface WorkerConfig {
  modules: Awaited<ReturnType<typeof bundleWorker>>;
  /** The class behind each Durable Object binding. */
  objects: Record<string, string>;
  variables: Record<string, string>;
  storageFolder: string;
  /** Keeps `fetch` from private addresses, whatever name leads there. The binding `PRIVATE_NETWORK` reaches them. */
  isPublicOnly?: boolean;
}

/** Objects' ids and folders derive from it. With this name and `do/`, the layout is also that of `wrangler dev`. */
const NAME = "covey";
/** To workerd, the last block is neither public nor private. Some VPNs hand it out. */
const EVERY_ADDRESS = ["public", "private", "240.0.0.0/4"];

/** Cap'n Proto's text format writes strings, and lists of them, as JSON does. */
const text = JSON.stringify;

/** Writes workerd's config into the folder. The variables hold secrets, so they go by the environment that it gives. */
export function writeConfig(folder: string, config: WorkerConfig): { file: string; env: Record<string, string> } {
  const storage = resolve(config.storageFolder, "do");
  mkdirSync(storage, { recursive: true });
  const names = [MAIN_MODULE, ...Object.keys(config.modules).filter((name) => name !== MAIN_MODULE)];
  const modules = names.map((name, index) => {
    const { type, contents } = config.modules[name] as WorkerConfig["modules"][string];
    writeFileSync(join(folder, String(index)), contents);
    return `(name = ${text(name)}, ${type === "esm" ? "esModule" : type} = embed "${index}")`;
  });
  const variables = Object.entries(config.variables);
  const bindings = [
    ...variables.map(([name], index) => `(name = ${text(name)}, fromEnvironment = "COVEY_VARIABLE_${index}")`),
    ...Object.entries(config.objects).map(([name, of]) => `(name = "${name}", durableObjectNamespace = "${of}")`),
    ...(config.isPublicOnly ? ['(name = "PRIVATE_NETWORK", service = "everywhere")'] : []),
  ];
  const namespaces = Object.values(config.objects).map(
    (name) => `(className = "${name}", uniqueKey = "${NAME}-${name}", enableSql = true)`,
  );
  const tls = `tlsOptions = (trustBrowserCas = true, trustedCertificates = ${text(furtherCertificates())})`;

  const file = join(folder, "config.capnp");
  writeFileSync(
    file,
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      v8Flags = ${text(V8_FLAGS)},
      logging = (structuredLogging = true),
      sockets = [(name = "http", service = "${NAME}", http = (forwardedProtoHeader = "X-Forwarded-Proto"))],
      services = [
        (name = "${NAME}", worker = (
          modules = [${modules}],
          compatibilityDate = "${COMPATIBILITY.compatibilityDate}",
          compatibilityFlags = ${text(FLAGS)},
          bindings = [${bindings}],
          durableObjectNamespaces = [${namespaces}],
          durableObjectStorage = (localDisk = "storage"),
          globalOutbound = "${config.isPublicOnly ? "internet" : "everywhere"}"
        )),
        (name = "storage", disk = (path = ${text(storage)}, writable = true)),
        (name = "internet", network = (allow = ["public"], ${tls})),
        (name = "everywhere", network = (allow = ${text(EVERY_ADDRESS)}, ${tls}))
      ]
    );`,
  );
  return { file, env: Object.fromEntries(variables.map(([, value], index) => [`COVEY_VARIABLE_${index}`, value])) };
}

/** What Node trusts and workerd would not: a company's own authority, and on Windows the public ones. */
function furtherCertificates(): string[] {
  const roots = process.platform === "win32" ? rootCertificates : [];
  try {
    const extra = readFileSync(process.env.NODE_EXTRA_CA_CERTS ?? "", "utf8");
    return [...roots, ...(extra.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [])];
  } catch {
    // No file is named, or Node has already warned that it cannot be read.
    return [...roots];
  }
}
