// Prints a token for trying the Worker locally: npm run --silent token -- acme ann
import { SignJWT } from "jose";

process.loadEnvFile(".dev.vars");
const [tenant, userId = "ann"] = process.argv.slice(2);
if (!tenant) throw new Error("Name a tenant, such as acme or globex.");
const token = new SignJWT({ tenant, sub: userId }).setProtectedHeader({ alg: "HS256" }).setExpirationTime("1d");
console.log(await token.sign(new TextEncoder().encode(process.env.TOKEN_SECRET)));
