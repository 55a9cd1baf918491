check: |
  const assert = require('assert');
  const parse = require('./');

  parse(['--_.slice.constructor.prototype.extra', '1']);
  assert.strictEqual((function () {}).extra, undefined);
  parse(['--_.slice.extra', '1']);
  assert.strictEqual([].slice.extra, undefined);
  assert.strictEqual(parse(['--prototype', 'v2']).prototype, 'v2');
  assert.deepStrictEqual(parse(['--prototype.name', 'v2']).prototype, { name: 'v2' });
fixes:
  a:
    label: right
    why: A dotted name only walks through own properties, so it never reaches a built-in object.
    edits:
      - file: index.js
        first: 75
        last: 74
        text: |2
                      // Inherited members are shared with the rest of the process
                      if (!Object.prototype.hasOwnProperty.call(o, key)) return;
    tests:
      test/inherited_keys.js: |
        var parse = require('../');
        var test = require('tape');

        test('dotted names do not follow inherited members', function (t) {
            parse(['--_.slice.constructor.prototype.extra', '1', '--toString.more', '2']);
            t.equal((function () {}).extra, undefined);
            t.equal({}.toString.more, undefined);
            t.end();
        });
  b:
    label: partial
    why: A dotted name can still add a property to a built-in method such as Array.prototype.slice.
    edits:
      - file: index.js
        first: 75
        last: 74
        text: |2
                      if (o[key] === Function.prototype) return;
    tests:
      test/inherited_keys.js: |
        var parse = require('../');
        var test = require('tape');

        test('dotted names do not reach Function.prototype', function (t) {
            parse(['--_.slice.constructor.prototype.extra', '1']);
            t.equal((function () {}).extra, undefined);
            t.end();
        });
  c:
    label: breaks
    why: Ordinary options under a name such as prototype are silently dropped.
    edits:
      - file: index.js
        first: 74
        last: 73
        text: |2
                      if (key === 'constructor' || key === 'prototype') return;
                      if (typeof o[key] === 'function') return;
    tests:
      test/inherited_keys.js: |
        var parse = require('../');
        var test = require('tape');

        test('built-in objects are left alone', function (t) {
            var argv = parse(['--_.slice.constructor.prototype.extra', '1', '--a.b', '2']);
            t.equal((function () {}).extra, undefined);
            t.deepEqual(argv.a, { b: 2 });
            t.end();
        });
