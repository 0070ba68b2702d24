import { describe, expect, onTestFinished, test } from "vitest";
import { startNginx } from "../support/nginx.js";
import { freePort } from "../support/ports.js";
import { hasProgram } from "../support/programs.js";
import { hasRedis, startSentinel, until } from "../support/redis.js";
import { codeOf } from "../support/requests.js";
import { callsTo, openService } from "../support/service.js";
import { button, expectText, failures, hasChromium, PHONE, rows, section, withChromium } from "./browser.js";
import { credentials, policy, propose, refund, startShop } from "./shop.js";

describe.runIf(hasChromium && hasRedis && hasProgram("nginx"))("deployed", { timeout: 120_000 }, () => {
  const open = withChromium();

  test("behind nginx, under a prefix, it outlasts a Sentinel failover and the loss of one of two replicas", async () => {
    const redis = await startSentinel({ sentinels: 1 });
    onTestFinished(() => redis.stop());
    const staying = await startShop({ redis: redis.url });
    const leaving = await openService({ policy, credentials, redis: redis.url });
    let left: Promise<void> | undefined;
    onTestFinished(() => left ?? leaving.close());
    const address = `127.0.0.1:${await freePort()}`;
    const upstreams = [staying, leaving].map(({ url }) => `server ${new URL(url).host};`);
    await startNginx(
      address,
      `upstream failshut { ${upstreams.join(" ")} }
      server { listen ${address}; location /tools/gate/ { proxy_pass http://failshut/; } }`,
    );
    const gate = callsTo(`http://${address}/tools/gate`, "support-service");

    const id = await propose(gate, refund(6000));
    const [desk, phone] = await Promise.all([
      open(gate.url, "finance-lead", "/#/versions"),
      open(gate.url, "finance-1", `#/approvals/${id}`, PHONE),
    ]);
    await expectText(section(desk, "Replicas"), /current[^]*current/);
    await desk.getByRole("link", { name: "Approvals" }).click();
    await rows(desk).click();
    const approveAsBoth = async () => {
      for (const page of [desk, phone]) await button(page, "Approve").click();
      await button(desk, "Revoke").waitFor();
      await expectText(desk.getByRole("status"), /^Approved/);
    };
    await approveAsBoth();

    await redis.primary.command("WAIT", 1, 5000);
    await redis.primary.kill();
    await until("the replica is promoted", async () => (await redis.currentPrimary()) === redis.replica);
    for (const page of [desk, phone]) await page.getByText("void because the store restarted").waitFor();
    for (const replica of [staying, leaving])
      await until(
        "it is pending",
        async () => codeOf(await replica.decide(refund(6000))) === "approval_required",
      );

    await (left = leaving.close());
    await approveAsBoth();
    expect(await failures(desk).count()).toBe(0);
    expect(codeOf(await gate.decide(refund(6000)))).toBe("approved");
    expect(codeOf(await gate.decide(refund(6000)))).toBe("approval_required");
    await expectText(phone.getByRole("status"), "has used the grant");
  });
});
