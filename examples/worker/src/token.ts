import { jwtVerify } from "jose";

const isId = (claim: unknown): claim is string => typeof claim === "string" && claim !== "";

/** The tenant and user that a request's bearer token names: a JWT that your own sign-in service signed with `secret`. */
export async function verifyToken(request: Request, secret: string | undefined) {
  if (!secret || secret.length < 32) throw new Error("Set TOKEN_SECRET to at least 32 random characters.");
  const token = request.headers.get("authorization")?.match(/^Bearer (.+)/i)?.[1] ?? "";
  const verifyOptions = { algorithms: ["HS256"], requiredClaims: ["exp"] };
  const verified = await jwtVerify(token, new TextEncoder().encode(secret), verifyOptions).catch(() => undefined);
  const { tenant, sub: userId } = verified?.payload ?? {};
  return isId(tenant) && isId(userId) ? { tenant, userId } : undefined;
}
