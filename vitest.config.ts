import { availableParallelism } from "node:os";
import { cloudflareTest } from "@cloudflare/vitest-plugin";
import { defineConfig } from "vitest/config";

// Tests never reach the network, and neither should their tools.
process.env.CLOUDFLARE_CF_FETCH_ENABLED = "false";
process.env.WRANGLER_SEND_METRICS = "false";
process.env.WRANGLER_LOG = "error";

const patience = { testTimeout: 120_000, hookTimeout: 120_000 };

/** Fails a test in which a model was sent what its provider would refuse. */
const setupFiles = ["test/support/providers/setup.ts"];

const node = {
  test: {
    ...patience,
    name: "node",
    setupFiles,
    include: ["test/**/*.test.ts"],
    exclude: ["**/*.workerd.test.ts", "test/slow/**", "test/simulation/**"],
  },
};

const workerd = {
  plugins: [
    cloudflareTest({
      wrangler: { configPath: "./wrangler.toml" },
      miniflare: {
        bindings: {
          COVEY_DEV: "true",
          COVEY_ADMIN_KEY: "admin-key-for-tests-0123456789abcdef",
          COVEY_MASTER_KEY: "master-key-for-tests-0123456789abcdef",
        },
      },
    }),
  ],
  resolve: { tsconfigPaths: true },
  test: { ...patience, name: "workerd", include: ["test/**/*.workerd.test.ts"] },
};

// Virtual time cannot wait for Vite to serve an import, so Node loads these itself.
const simulation = {
  test: {
    ...patience,
    name: "simulation",
    include: ["test/simulation/*.test.ts"],
    experimental: { viteModuleRunner: false },
  },
};

const slow = {
  test: { name: "slow", setupFiles, include: ["test/slow/**/*.test.ts"], testTimeout: 900_000, hookTimeout: 900_000 },
};

export default defineConfig(({ mode }) => ({
  // Most of a test's time is spent waiting for an object, so two cores carry two files.
  test: {
    maxWorkers: Math.max(2, availableParallelism() - 1),
    projects: mode === "slow" ? [slow] : [node, workerd, simulation],
    teardownTimeout: 30_000,
  },
}));
