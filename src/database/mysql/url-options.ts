import { readFileSync } from "node:fs";
import path from "node:path";
import { z } from "zod";
import { badInput, quote } from "../../rules/input/refusal";

/** In the driver's own terms. */
export interface Tls {
  rejectUnauthorized: boolean;
  verifyIdentity: boolean;
  ca?: string | string[];
  cert?: string;
  key?: string;
  minVersion?: "TLSv1.2" | "TLSv1.3";
}

interface UrlOptions {
  tls: Tls | false;
  socketPath?: string;
  allowPublicKeyRetrieval?: boolean;
  user?: string;
  password?: string;
}

/** Weakest first. `any` asks for nothing. */
const LEVELS = ["any", "off", "encrypt", "checkAuthority", "checkName"] as const;
type Level = (typeof LEVELS)[number];

const onOrOff = (on: Level, off: Level): Record<string, Level> => ({ true: on, 1: on, false: off, 0: off });

/** What each client's option asks for. "Preferred" means "required" here: a password never falls back to plain text. */
const TLS_OPTIONS: Record<string, Record<string, Level>> = {
  tls: { ...onOrOff("checkName", "off"), skipverify: "encrypt", preferred: "encrypt" },
  ssl: onOrOff("checkName", "off"),
  sslmode: {
    disabled: "off",
    disable: "off",
    none: "off",
    preferred: "encrypt",
    prefer: "encrypt",
    required: "encrypt",
    require: "encrypt",
    trust: "encrypt",
    verifyca: "checkAuthority",
    verifyidentity: "checkName",
    verifyfull: "checkName",
  },
  sslaccept: { strict: "checkName", acceptinvalidcerts: "encrypt" },
  usessl: onOrOff("encrypt", "off"),
  ssldisabled: onOrOff("off", "any"),
  requiressl: onOrOff("encrypt", "any"),
  verifyservercertificate: onOrOff("checkAuthority", "any"),
  sslverifycert: onOrOff("checkAuthority", "any"),
  sslverifyidentity: onOrOff("checkName", "any"),
};

const TLS_FILES: Record<string, "ca" | "cert" | "key"> = {
  sslca: "ca",
  sslrootcert: "ca",
  serversslcert: "ca",
  sslcert: "cert",
  sslkey: "key",
};

const TLS_JSON = z.strictObject({
  rejectUnauthorized: z.boolean().default(true),
  verifyIdentity: z.boolean().default(true),
  ca: z.union([z.string(), z.array(z.string())]).optional(),
  cert: z.string().optional(),
  key: z.string().optional(),
  minVersion: z.enum(["TLSv1.2", "TLSv1.3"]).optional(),
});

/** Other clients' settings for what is fixed here, or for the workings of their own drivers. */
const IGNORED = new RegExp(
  `^(${[
    "charset|(character)?encoding|charactersetresults|useunicode|(connection)?collation",
    "pool(timeout|size|recycle|preping)?|connectionlimit|(auto)?reconnect|maxreconnects|failoverreadonly",
    "(connect|socket|read|write)?timeout|tcpkeepalive|serverversion|maxallowedpacket|(use)?compress(ion)?",
    "parsetime|zerodatetimebehavior|uselegacydatetimecode|usejdbccomplianttimezoneshift|tinyint1isbit",
    "rewritebatchedstatements|(cache|useserver)prepstmts|prepstmtcache(size|sqllimit)|usecursorfetch|interpolateparams",
  ].join("|")})$`,
);

/** Clients differ in letter case, hyphens and underscores. */
const plain = (text: string) => text.toLowerCase().replace(/[-_]/g, "");
const own = <T>(table: Record<string, T>, key: string) => (Object.hasOwn(table, key) ? table[key] : undefined);

/** A password that is not percent-encoded can end up among the options, so only what looks like a name is shown. */
function refuse(name: string, reason: string) {
  return badInput("database", `has an option${/^[\w.-]+$/.test(name) ? `, ${name},` : ""} ${reason}.`);
}

function readPem(name: string, file: string): string {
  let text: string;
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    throw refuse(name, `whose file ${quote(file)} cannot be read (${(error as NodeJS.ErrnoException).code})`);
  }
  if (!text.includes("-----BEGIN ")) throw refuse(name, `whose file ${quote(file)} is not PEM text`);
  return text;
}

function readTlsJson(name: string, text: string) {
  try {
    return TLS_JSON.parse(JSON.parse(text));
  } catch {
    throw refuse(name, `that must be true, false, or JSON with any of ${Object.keys(TLS_JSON.shape).join(", ")}`);
  }
}

/** Of several options, the strictest counts. */
function tlsOf(asked: Level[], given: Partial<Tls>): Tls | false {
  // Prisma's sslcert is the authority's certificate. A client's own always comes with a key.
  const files = given.cert && !given.key && !given.ca ? { ...given, ca: given.cert, cert: undefined } : given;
  if (Boolean(files.cert) !== Boolean(files.key))
    throw badInput("database", "needs both ssl-cert and ssl-key for a client certificate.");
  const levels = [...asked, files.ca ? "checkAuthority" : files.key ? "encrypt" : "any"];
  const level = LEVELS.findLast((candidate) => levels.includes(candidate));
  if (level === "any" || level === "off") return false;
  if (asked.includes("off")) throw badInput("database", "has one option that turns TLS off, and one that asks for it.");
  return { ...files, rejectUnauthorized: level !== "encrypt", verifyIdentity: level === "checkName" };
}

/** Reads a MySQL URL's options as providers and other clients write them. Files are looked for from `folder`. */
export function readUrlOptions(search: URLSearchParams, folder: string): UrlOptions {
  const options: Omit<UrlOptions, "tls"> = {};
  const asked: Level[] = [];
  const tls: Partial<Tls> = {};
  const seen = new Set<string>();
  for (const [name, value] of search) {
    const key = plain(name);
    if (seen.has(key)) throw refuse(name, "that is given twice");
    seen.add(key);
    const [levels, file] = [own(TLS_OPTIONS, key), own(TLS_FILES, key)];
    const level = levels && own(levels, plain(value));
    if (level) asked.push(level);
    else if (key === "ssl") {
      const { rejectUnauthorized, verifyIdentity, ...rest } = readTlsJson(name, value);
      asked.push(!rejectUnauthorized ? "encrypt" : verifyIdentity ? "checkName" : "checkAuthority");
      Object.assign(tls, rest);
    } else if (levels) throw refuse(name, `whose value is unknown. Write, for example, ssl-mode=VERIFY_IDENTITY`);
    else if (file) tls[file] = readPem(name, path.resolve(folder, value));
    else if (/^(socket|socketpath|unixsocket)$/.test(key)) {
      options.socketPath = path.resolve(folder, value.replace(/^\((.*)\)$/s, "$1"));
    } else if (key === "user" || key === "password") options[key] = value;
    else if (key === "allowpublickeyretrieval") {
      if (!/^(true|false)$/i.test(value)) throw refuse(name, "that must be true or false");
      options.allowPublicKeyRetrieval = plain(value) === "true";
    } else if (/^((server|connection)?timezone|loc)$/.test(key)) {
      // A named zone says that the tables hold local times, which a sql handler would then compare with UTC.
      if (!/^((etc\/)?utc|gmt|z|local)$/i.test(value)) throw refuse(name, "that must be UTC or be left out");
    } else if (!IGNORED.test(key)) {
      throw refuse(
        name,
        "that is unknown. The usual ones are tls, ssl-mode, ssl-ca, socket and allowPublicKeyRetrieval",
      );
    }
  }
  return { ...options, tls: tlsOf(asked, tls) };
}
