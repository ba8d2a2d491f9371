// npm's oidc-provider on loopback, with perfkit as its client: node provider.js PORT REDIRECT_URI
// Any address typed into the form is an account. Its claims are at UserInfo only, as OIDC Core 5.4 says.
// "ADDRESS#SUBJECT" gives an address to another account. The first word of an address chooses an oddity below.
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

import Provider from "oidc-provider";

const [port, redirectUri] = process.argv.slice(2);

// The library's own pages fetch a font from the internet.
const SIGN_IN = `<!doctype html><form method="post"><label>Account <input name="account"></label>
<button>Continue</button> <button name="cancel" value="yes">Cancel</button></form>`;
const SIGN_OUT = `<button form="op.logoutForm" name="logout" value="yes">End session</button>`;

const provider = new Provider(`http://127.0.0.1:${port}`, {
  clients: [
    {
      client_id: "perfkit",
      client_secret: "secret",
      redirect_uris: [redirectUri],
      post_logout_redirect_uris: [redirectUri],
    },
  ],
  claims: { email: ["email", "email_verified"], profile: ["name", "groups"] },
  conformIdTokenClaims: false, // so that `claims` decides what goes where
  cookies: { keys: ["for tests"] },
  features: {
    devInteractions: { enabled: false },
    rpInitiatedLogout: {
      logoutSource(context, form) {
        context.body = `<!doctype html>${form}${SIGN_OUT}`;
      },
    },
  },
  renderError(context, error) {
    context.body = error;
  },
  findAccount: (context, id) => ({
    accountId: id,
    claims(use) {
      const email = id.startsWith("nameless") ? undefined : id.split("#")[0];
      const groups = id.startsWith("popular") ? Array.from({ length: 600 }, () => randomUUID()) : undefined;
      const all = { sub: id, email, email_verified: !id.startsWith("unverified"), groups };
      if (use === "userinfo" || groups) return all;
      return id.includes("half") ? { sub: id, email } : { sub: id };
    },
  }),
});

async function interact(request, response) {
  if (request.method === "GET") return response.setHeader("content-type", "text/html").end(SIGN_IN);
  const form = new URLSearchParams(await text(request));
  if (form.has("cancel")) {
    const refusal = { error: "access_denied", error_description: "<b>Cancelled</b> by the user" };
    return provider.interactionFinished(request, response, refusal);
  }
  const accountId = form.get("account");
  const grant = new provider.Grant({ accountId, clientId: "perfkit" });
  grant.addOIDCScope("openid email profile");
  return provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

const protocol = provider.callback();
createServer((request, response) => {
  const handle = request.url.startsWith("/interaction/") ? interact : protocol;
  handle(request, response);
}).listen(Number(port), "127.0.0.1");
