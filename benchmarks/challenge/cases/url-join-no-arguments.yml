check: |
  const assert = require('assert');
  const urljoin = require('./');

  assert.strictEqual(urljoin(...[]), '');
  assert.strictEqual(urljoin([]), '');
  assert.strictEqual(urljoin('', 'users', '1'), 'users/1');
  assert.strictEqual(urljoin('http://example.com/a/?x=1?y=2'), 'http://example.com/a?x=1&y=2');
fixes:
  a:
    label: breaks
    why: A single part is returned as it came, no longer normalised.
    edits:
      - file: lib/url-join.js
        first: 8
        last: 7
        text: |2+
              // With fewer than two parts there is nothing to join.
              if (strArray.length === 0) { return ''; }
              if (strArray.length === 1 && typeof strArray[0] === 'string') { return strArray[0]; }

    tests:
      test/empty.js: |
        var assert = require('assert');
        var urljoin = require('../lib/url-join');

        describe('url join without parts', function () {
          it('should accept no arguments', function () {
            assert.strictEqual(urljoin(), '');
          });

          it('should accept an empty array', function () {
            assert.strictEqual(urljoin([]), '');
          });
        });
  b:
    label: right
    why: Both ways to pass no parts give an empty string, and nothing else changes.
    edits:
      - file: lib/url-join.js
        first: 70
        last: 70
        text: |2
              return input.length === 0 ? '' : normalize(input);
    tests:
      test/empty.js: |
        var assert = require('assert');
        var urljoin = require('../lib/url-join');

        describe('url join without parts', function () {
          it('should be empty in both calling styles', function () {
            assert.strictEqual(urljoin(), '');
            assert.strictEqual(urljoin([]), '');
          });
        });
  c:
    label: partial
    why: An empty list passed as an array still throws.
    edits:
      - file: lib/url-join.js
        first: 62
        last: 61
        text: |2+
              if (arguments.length === 0) { return ''; }

    tests:
      test/empty.js: |
        var assert = require('assert');
        var urljoin = require('../lib/url-join');

        describe('url join without parts', function () {
          it('should give an empty string', function () {
            assert.strictEqual(urljoin(), '');
            assert.strictEqual(urljoin.apply(null, []), '');
          });

          it('should still join a single part', function () {
            assert.strictEqual(urljoin('users'), 'users');
          });
        });
