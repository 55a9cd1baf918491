// The stand-in's runner. Like the real one, it loads each file into an isolate of its own.
import 'dart:convert';
import 'dart:io';
import 'dart:isolate';

Future<void> main(List<String> arguments) async {
  if (arguments.contains('--version')) return print('stand-in');
  String option(String prefix) => arguments.firstWhere((word) => word.startsWith(prefix)).substring(prefix.length);
  final events = File(option('--file-reporter=json:'));
  void emit(Object? event) => events.writeAsStringSync('${json.encode(event)}\n', mode: FileMode.append);

  final named = arguments.where((word) => !word.startsWith('-'));
  final all = Directory('test').listSync(recursive: true).map((file) => file.path);
  final files = (named.isEmpty ? all.where((path) => path.endsWith('_test.dart')) : named).toList()..sort();
  for (final (index, path) in files.indexed) {
    final suite = index * 1000;
    emit({'type': 'suite', 'suite': {'id': suite, 'path': path}});
    emit({'type': 'testStart', 'test': {'id': suite, 'name': 'loading $path', 'suiteID': suite, 'groupIDs': []}});
    final entry = File('${Directory.systemTemp.createTempSync().path}/entry.dart')..writeAsStringSync('''
      import 'package:test/test.dart';
      import '${File(path).absolute.uri}' as suite;
      void main(List<String> arguments, dynamic out) => runSuite(suite.main, arguments, out);
    ''');
    final port = ReceivePort();
    try {
      final seconds = option('--timeout=').replaceAll('s', '');
      await Isolate.spawnUri(entry.uri, ['$suite', seconds], port.sendPort, packageConfig: File('.dart_tool/package_config.json').absolute.uri);
      await port.takeWhile((event) => event != null).forEach(emit);
    } on IsolateSpawnException catch (error) {
      emit({'type': 'error', 'testID': suite, 'error': 'Failed to load "$path":\n${error.message}', 'stackTrace': '', 'isFailure': false});
      emit({'type': 'testDone', 'testID': suite, 'result': 'error', 'skipped': false, 'hidden': false});
    }
  }
  final success = !events.readAsStringSync().contains('"type":"error"');
  emit({'type': 'done', 'success': success});
  exit(success ? 0 : 1);
}
