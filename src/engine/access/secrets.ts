import { createHash, randomBytes } from "node:crypto";

export const newSecret = (): string => `tg_${randomBytes(24).toString("base64url")}`;

/** A generated secret has 192 random bits, so a slow hash would add nothing. */
export const hashSecret = (secret: string): string => createHash("sha256").update(secret).digest("hex");
