import type { MysqlLocation } from "../location";
import { RIGHTS } from "./trouble";

export function connectionOptions(location: MysqlLocation) {
  const { host, port, socketPath, user, password, database, tls, allowPublicKeyRetrieval } = location;
  return {
    ...{ host, port, socketPath, user, password, database, allowPublicKeyRetrieval },
    ssl: tls || undefined,
    charset: "utf8mb4",
    connectTimeout: 3000,
  };
}

/** The driver's and the server's own refusals name no option of the URL. Their codes depend on the handshake. */
const ADVICE: [sign: RegExp, advice: string][] = [
  [
    /allowPublicKeyRetrieval/,
    "the server takes this user's password only over TLS, or under a key that cannot be checked. " +
      "Add ?tls=true to the URL, or ?allowPublicKeyRetrieval=true on a network that you trust",
  ],
  [/Unknown database/, "there is no such database. Make an empty one with CREATE DATABASE"],
  [/Access denied .* to database/, `Access denied to this database. Tickgate needs ${RIGHTS} on it`],
  // MariaDB gives a user who must use TLS, and does not, the same answer as for a wrong password.
  [/Access denied/, "%s. If the password is right, the server may take only TLS connections, as with ?tls=true"],
  [/does not support secure/, "the server offers no TLS. Turn it on there, or write ?ssl-mode=DISABLED in the URL"],
  [/insecure transport/, "the server takes only TLS connections. Add ?tls=true to the URL"],
  [
    /self.signed certificate|unable to (verify the first|get local issuer) certificate/,
    "the server's certificate is not from a trusted authority. Name the authority's file in the URL, as ssl-ca=ca.pem",
  ],
  [
    /does not match certificate/,
    "the server's certificate is for another host. Give the name that it is for, and not an IP address, " +
      "or check only its authority with ssl-mode=VERIFY_CA",
  ],
];

export function explainLogin(error: Error): Error {
  const [, advice] = ADVICE.find(([sign]) => sign.test(String(error))) ?? [];
  return advice ? new Error(advice.replace("%s", () => error.message)) : error;
}
