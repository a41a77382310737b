// The manual's telemetry sample imports this package, which the project does not install.
declare module "@opentelemetry/api";
