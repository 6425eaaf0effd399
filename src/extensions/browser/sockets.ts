/** A page may ask for any number of hosts, and each rule is sent to each of its targets. */
const KEPT_HOSTS = 200;

function rule(host: string, offline: boolean): object {
  const urlPattern = `ws{s}?://${host}:*/*`;
  return { urlPattern, offline, latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
}

/** A WebSocket cannot be intercepted. So all are cut off, but those to the hosts that the guard has let through. */
export class SocketRules {
  /** For a Chromium whose rules cannot differ in `offline`, and that refuses `conditions`. */
  static readonly NONE = { offline: true, matchedNetworkConditions: [rule("*", true)] };
  #hosts: string[] = [];

  /** Tells whether the rules have changed. */
  open(url: string): boolean {
    const host = URL.parse(url)?.hostname ?? "";
    // Other characters have a meaning in a pattern.
    if (!/^([\w.-]+|\[[\da-f:]+\])$/.test(host) || this.#hosts.includes(host)) return false;
    this.#hosts = [...this.#hosts, host].slice(-KEPT_HOSTS);
    return true;
  }

  /** The first rule that matches wins. */
  get conditions(): object {
    const opened = this.#hosts.map((host) => rule(host.replaceAll(":", "\\:"), false));
    return { matchedNetworkConditions: [...opened, rule("*", true)] };
  }
}
