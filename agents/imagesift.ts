import { operator } from "./agent.ts";

export const imagesift = operator(
  { operator: "ImageSift", page: "https://imagesift.com/about", checked: "2027-01-04" },
  [
    {
      token: "ImagesiftBot",
      purpose: "training",
      fallback: ["Googlebot"],
      obeys: true,
      crawlDelay: "follows",
      samples: ["Mozilla/5.0 (compatible; ImagesiftBot; +imagesift.com)"],
    },
  ],
);
