// The colours of the canvas, in light and dark. Those of the page around it are in style.css.

const LIGHT = {
  paper: "#ffffff",
  line: "#1b233014",
  edge: "#c3c9d4",
  ink: "#1b2330",
  ruler: "#7d8696",
  accent: "#4f5bd5",
  danger: "#e02d3c",
  warning: "#e0a100",
  shade: "#1b233026",
  lava: "#f98a2b",
  red: "#e5484d",
  green: "#30b06b",
  blue: "#3a7cf0",
  purple: "#9457dd",
  yellow: "#e8b10c",
  grey: "#7f8999",
  RIGID: "#5b6577",
  SOFT: "#cdd3de",
  H_ACT: "#f7963f",
  V_ACT: "#52a8ec",
  FIXED: "#2a303c",
  CONTRACTILE: "#b583e6",
};

const DARK = {
  ...LIGHT,
  paper: "#262b37",
  line: "#7d869638",
  edge: "#3a4150",
  ink: "#e8ebf1",
  ruler: "#7d8696",
  accent: "#95a0ff",
  danger: "#ff6470",
  shade: "#07080c66",
  red: "#f2555a",
  blue: "#4f8dff",
  purple: "#a873ee",
  yellow: "#f5c62e",
  grey: "#6b7588",
  RIGID: "#828ea4",
  SOFT: "#c4cad6",
  FIXED: "#4a5365",
};

export const darkMode = matchMedia("(prefers-color-scheme: dark)");
export const colors = () => (darkMode.matches ? DARK : LIGHT);
