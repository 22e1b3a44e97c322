// Synthetic tables, the same every time.

function draws(seed) {
  const uniform = (low = 0, high = 1) => {
    seed = (seed * 48271) % 2147483647; // Park and Miller's generator
    return low + ((high - low) * seed) / 2147483647;
  };
  const normal = (deviation) =>
    deviation * Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return { uniform, normal };
}

function house({ uniform, normal }) {
  const area = Math.round(uniform(45, 290));
  const bedrooms = Math.max(1, Math.round(area / 55 + normal(0.7)));
  const age = Math.round(uniform(0, 70));
  const premiums = Object.entries({ Lisbon: 0, Oslo: 85_000, Rome: 30_000 });
  const [city, premium] = premiums[Math.floor(uniform(0, 3))];
  const price = 60_000 + 1500 * area + 9000 * bedrooms - 900 * age + premium + normal(22_000);
  return { area, bedrooms, age, city, price: 100 * Math.round(price / 100) };
}

function day({ uniform, normal }) {
  const temperature = uniform(-2, 36);
  const rentals = 620 + 380 * Math.sin((temperature - 10) / 9) + normal(55);
  return { temperature: temperature.toFixed(1), rentals: Math.round(rentals) };
}

function reading({ normal }) {
  const values = Array.from({ length: 12 }, () => normal(1));
  const output = 20 + 4 * values[1] - 3 * values[4] + 1.5 * values[8] + normal(1.5);
  const sensors = values.map((value, i) => [`sensor_${i + 1}`, value.toFixed(2)]);
  return { ...Object.fromEntries(sensors), output: output.toFixed(2) };
}

function wave({ uniform, normal }) {
  const x = uniform();
  return { x: x.toFixed(3), y: (Math.sin(2 * Math.PI * x) + normal(0.25)).toFixed(3) };
}

function exam({ uniform, normal }) {
  const [hours, sleep] = [uniform(0, 20), uniform(4, 9)];
  const score = 15 + 2.4 * hours + 3.5 * sleep + normal(5);
  return {
    hours_studied: hours.toFixed(1),
    hours_slept: sleep.toFixed(1),
    score: Math.round(score),
  };
}

function file(name, rows, row) {
  const random = draws(123_456_789);
  const records = Array.from({ length: rows }, () => row(random));
  const lines = [Object.keys(records[0]), ...records.map(Object.values)];
  return new File([lines.join("\n")], `synthetic-${name}.csv`);
}

export const EXAMPLES = [
  {
    title: "House prices",
    about: "Three numbers and a category, by the automatic model",
    file: () => file("houses", 200, house),
  },
  {
    title: "Bike rentals",
    about: "A curve, with its degree chosen by cross-validation",
    file: () => file("bikes", 90, day),
    options: { method: "normal_equation", degree: "auto" },
  },
  {
    title: "Noisy sensors",
    about: "Twelve inputs, of which the lasso finds the few that matter",
    file: () => file("sensors", 80, reading),
    options: { method: "lasso" },
  },
  {
    title: "Lesson: overfitting",
    about: "A wiggly curve through few points, perfect until it is tested",
    file: () => file("wave", 20, wave),
    options: { method: "normal_equation", degree: 12 },
    lesson:
      "Train at degree 12, and compare the training error with the test error. The Degree chart " +
      "shows where they part. Then train at degree 3, or with ridge, and compare the versions.",
  },
  {
    title: "Lesson: the learning rate",
    about: "Gradient descent that crawls, arrives or flies off",
    file: () => file("exams", 100, exam),
    options: { method: "gradient_descent", learning_rate: 0.02, iterations: 40 },
    lesson:
      "Forty steps at a rate of 0.02 stop short of the best fit. Train, then try 0.5 and 2.5 " +
      "under the Cost curve, and follow the path on the contours.",
  },
];
