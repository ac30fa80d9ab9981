"""Runs Khronos's glTF validator on the files that the tests exported, and plays their clips in three.js."""

import subprocess
from pathlib import Path

from . import node

SCRIPT = """
const validator = require("gltf-validator"), fs = require("fs"), path = require("path");
for (const file of process.argv.slice(1)) {
  validator.validateBytes(new Uint8Array(fs.readFileSync(file))).then(({ issues }) => {
    console.log(`glTF validator: ${path.basename(file)} has ${issues.numErrors} errors`);
    for (const issue of issues.messages.filter((issue) => issue.severity === 0)) console.log(issue);
    if (issues.numErrors) process.exitCode = 1;
  });
}
"""
# Beside NAME.glb, NAME.json has the frame rate and, by clip and joint, Blender's place for it on each frame.
PLAYER = """
import fs from "fs";
import path from "path";
import { AnimationMixer, LoopOnce, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
for (const file of process.argv.slice(1)) {
  const { fps, clips } = JSON.parse(fs.readFileSync(file.replace(/glb$/, "json"), "utf8"));
  const { scene, animations } = await new GLTFLoader().parseAsync(new Uint8Array(fs.readFileSync(file)).buffer, "");
  const mixer = new AnimationMixer(scene), names = animations.map((clip) => clip.name).sort();
  if (names.join() !== Object.keys(clips).sort().join()) throw new Error(`${file} has the clips ${names}`);
  for (const clip of animations) {
    let worst = 0;
    const action = mixer.stopAllAction().clipAction(clip).setLoop(LoopOnce);
    action.clampWhenFinished = true;
    for (const [joint, places] of Object.entries(clips[clip.name])) {
      places.forEach(([x, y, z], frame) => {
        action.reset().play();
        mixer.setTime(frame / fps);
        const place = scene.getObjectByName(joint).getWorldPosition(new Vector3());
        worst = Math.max(worst, 1000 * place.distanceTo(new Vector3(x, z, -y)));
      });
    }
    console.log(`three.js: ${clip.name} of ${path.basename(file)} is within ${worst.toFixed(3)} mm of Blender`);
    if (!(worst < 1)) process.exitCode = 1;
  }
}
"""


def validate(files: list[Path]) -> int:
    if not files:
        return 0
    if not (folder := node.install()):
        print("SKIPPED the glTF validator and three.js: they need Node.js and npm.")
        return 0
    measured = [str(file) for file in files if file.with_suffix(".json").exists()]
    commands = ["node", "-e", SCRIPT, *map(str, files)], ["node", "--input-type=module", "-e", PLAYER, *measured]
    return sum(subprocess.run(command, cwd=folder).returncode != 0 for command in commands)
