/** Whether `modelName` is GPT-5.6 or later. Those cache a prefix only at a breakpoint, which earlier models reject. */
export function hasCacheBreakpoints(modelName: string): boolean {
  const [, major = 0, minor = 0] = /(?:^|\/)gpt-(\d)(?:\.(\d+))?(?:-|$)/.exec(modelName) ?? [];
  return Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6);
}
