const number = (options) => new Intl.NumberFormat("en", options).format;

export const count = number({ maximumFractionDigits: 0 });
export const compact = number({ notation: "compact", maximumSignificantDigits: 3 });
const tenths = number({ maximumFractionDigits: 1 });

/** Only all is 100%, and only none is 0%. */
function share(digits) {
  const format = number({ style: "percent", maximumFractionDigits: digits });
  const step = 10 ** -(digits + 2);
  return (value) => {
    if (value > 0 && value < step / 2) return `<${format(step)}`;
    return value < 1 && value >= 1 - step / 2 ? `>${format(1 - step)}` : format(value);
  };
}
export const percent = share(0);
export const finePercent = share(1);

export const rate = (value) => (value < 10 ? tenths(value) : count(value));
export const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;
export const sentence = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function counted(amount, one, many = `${one}s`) {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

export function bytes(amount) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, amount)) / 3));
  return `${rate(amount / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  const units = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
  ];
  const [size, name] = units.find(([length]) => seconds >= 2 * length) ?? [1, "s"];
  return `${count(seconds / size)} ${name}`;
}

export const cut = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);
