import { expose } from "comlink";
import { importFiles } from "./files.ts";

expose(importFiles);
