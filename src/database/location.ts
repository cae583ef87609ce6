import path from "node:path";
import { isLoopback } from "../rules/input/hosts";
import { badInput, quote } from "../rules/input/refusal";
import { readUrlOptions, type Tls } from "./mysql/url-options";

export const DEFAULT_DATABASE = "sqlite:.tickgate/tickgate.db";
export const IN_MEMORY = ":memory:";

export interface SqliteLocation {
  engine: "sqlite";
  file: string;
}

export interface MysqlLocation {
  engine: "mysql";
  host: string;
  port: number;
  user: string;
  password: string;
  database: string;
  /** A Unix socket, which takes the place of the host and the port. */
  socketPath?: string;
  tls: Tls | false;
  /** Without TLS, MySQL takes a password under an RSA key, which anyone on the way could swap for their own. */
  allowPublicKeyRetrieval: boolean;
}

export type Location = SqliteLocation | MysqlLocation;

const MYSQL_FORM = "mysql://user:password@host:3306/database";

// The messages never repeat the URL, which may hold a password.
function parseMysql(text: string, folder: string): MysqlLocation {
  const malformed = badInput(
    "database",
    `is not a valid URL. Write ${MYSQL_FORM}, and percent-encode any @ : / # ? % in the password.`,
  );
  // A URL for a socket often has a user and no host, which the URL standard does not allow.
  const url = URL.parse(text) ?? (/[?&][\w-]*socket/i.test(text) ? URL.parse(text.replace("@/", "@localhost/")) : null);
  if (!url?.hostname || url.hash) throw malformed;
  if (url.pathname.length <= 1) throw badInput("database", `names no database. Write ${MYSQL_FORM}.`);
  const options = readUrlOptions(url.searchParams, folder);
  try {
    return {
      engine: "mysql",
      host: url.hostname.replace(/^\[|\]$/g, ""),
      port: Number(url.port || 3306),
      user: decodeURIComponent(url.username),
      password: decodeURIComponent(url.password),
      database: decodeURIComponent(url.pathname.slice(1)),
      allowPublicKeyRetrieval: isLoopback(url),
      ...options,
    };
  } catch {
    throw malformed;
  }
}

/** The files that a URL names are looked for from `folder`. */
export function parseLocation(text: string, folder = "."): Location {
  const [, scheme = "", rest = ""] = /^(?:jdbc:)?([a-z\d+]+):(.*)$/is.exec(text.trim()) ?? [];
  if (/^(mysql2?|mariadb)(\+\w+)?$/i.test(scheme)) return parseMysql(`mysql:${rest}`, folder);
  if (scheme.toLowerCase() !== "sqlite") {
    const found = scheme ? `has the unknown scheme ${quote(scheme)}` : "has no scheme";
    throw badInput("database", `${found}. Write sqlite:path/to/file.db or ${MYSQL_FORM}.`);
  }
  const file = rest.replace(/^\/\//, "");
  if (file === "") throw badInput("database", "names no file. Write sqlite:path/to/file.db.");
  return { engine: "sqlite", file: file === IN_MEMORY ? file : path.resolve(folder, file) };
}

export function describeLocation(location: Location): string {
  if (location.engine === "sqlite") return `sqlite:${location.file}`;
  const { user, host, port, database, socketPath } = location;
  return `mysql://${user}@${host}:${port}/${database}${socketPath ? `?socket=${socketPath}` : ""}`;
}
