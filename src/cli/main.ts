#!/usr/bin/env node

// A coding agent runs the tool unless its hook exits with 2 and says why. This file has no static import,
// so that even a broken installation blocks.
if (process.argv[2] === "hook") {
  process.on("uncaughtException", (error) => {
    const advice = "The user should run `failshut doctor`.";
    console.error(
      `failshut: The hook failed, so the action did not run. ${advice} ${String(error).split("\n")[0]}`,
    );
    process.exit(2);
  });
  process.on("exit", () => {
    if (process.exitCode) process.exitCode = 2;
  });
  await import("./hook-program.js");
} else {
  await import("./program.js");
}
